"use strict";

// The tools of frameworks, in the form of MCP.

const { standardOf } = require("./standard.js");

const AI_SDK_SCHEMA = Symbol.for("vercel.ai.schema");

/** The AI SDK wraps a schema in `jsonSchema(...)`, and perhaps in a function. @param {any} schema */
function unwrapped(schema) {
  const made = typeof schema === "function" && !standardOf(schema) ? schema() : schema;
  return made?.[AI_SDK_SCHEMA] ? made.jsonSchema : made;
}

/** A LangChain tool is an object with much else, and with `toJSON`. @param {any} tool */
function plainTool(tool) {
  if (!tool?.lc_namespace) return tool;
  return { name: tool.name, description: tool.description, inputSchema: tool.schema };
}

/** A list of tools, from a list or from the AI SDK's tools by name. @param {object} tools @returns {object} */
function toolList(tools) {
  if (Array.isArray(tools)) return tools.map(plainTool);
  const entries = Object.entries(tools);
  if (!entries.every(([, tool]) => tool?.inputSchema !== undefined)) return tools;
  return entries.map(([name, { description, inputSchema }]) => ({ name, description, inputSchema: unwrapped(inputSchema) }));
}

module.exports = { toolList };
