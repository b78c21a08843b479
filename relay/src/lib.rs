//! Stands between two programs: the MCP proxy, and listing a server's tools.
