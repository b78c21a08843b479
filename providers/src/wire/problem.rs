//! An error, and how each wire writes it.

use serde_json::{Value, json};

use crate::Wire;

/// An error to write.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// The HTTP status.
    pub status: u16,
    /// The provider's words.
    pub message: String,
    /// The part of the request at fault, where the wire names one.
    pub param: Option<String>,
    /// A code finer than the status.
    pub code: Option<&'static str>,
}

impl Problem {
    /// A problem with only a status and words.
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Problem {
            status,
            message: message.into(),
            param: None,
            code: None,
        }
    }

    /// The wire's name for this kind of error.
    pub fn kind(&self, wire: Wire) -> &'static str {
        match wire {
            Wire::OpenaiChat | Wire::OpenaiResponses => match self.status {
                429 => "rate_limit_error",
                500.. => "server_error",
                _ => "invalid_request_error",
            },
            Wire::AnthropicMessages => match self.status {
                401 | 403 => "authentication_error",
                404 => "not_found_error",
                429 => "rate_limit_error",
                500.. => "api_error",
                _ => "invalid_request_error",
            },
            Wire::Gemini => match self.status {
                401 | 403 => "PERMISSION_DENIED",
                404 => "NOT_FOUND",
                429 => "RESOURCE_EXHAUSTED",
                500.. => "INTERNAL",
                _ => "INVALID_ARGUMENT",
            },
            Wire::GeminiInteractions => match self.status {
                401 => "authentication",
                403 => "permission_denied",
                404 => "not_found",
                429 => "rate_limit_exceeded",
                500.. => "api_error",
                _ => "invalid_request",
            },
            // Its errors are only words.
            Wire::OllamaChat => "",
            Wire::BedrockConverse => match self.status {
                401 | 403 => "AccessDeniedException",
                404 => "ResourceNotFoundException",
                429 => "ThrottlingException",
                500.. => "InternalServerException",
                _ => "ValidationException",
            },
        }
    }

    /// The error as the body of a response.
    pub fn body(&self, wire: Wire, request_id: &str) -> Value {
        let kind = self.kind(wire);
        let message = &self.message;
        match wire {
            Wire::OpenaiChat | Wire::OpenaiResponses => json!({
                "error": {"message": message, "type": kind, "param": self.param, "code": self.code},
            }),
            Wire::AnthropicMessages => json!({
                "type": "error",
                "error": {"type": kind, "message": message},
                "request_id": request_id,
            }),
            Wire::Gemini => json!({
                "error": {"code": self.status, "message": message, "status": kind},
            }),
            Wire::GeminiInteractions => json!({"error": {"code": kind, "message": message}}),
            Wire::OllamaChat => json!({"error": message}),
            Wire::BedrockConverse => json!({"message": message}),
        }
    }
}
