//! Any bytes as a response on any wire: no panic, and a reply can be sent back.
#![no_main]

use schemalect::wire::{CallError, Framing, Message, Reply, ReplyReader, Request};
use schemalect::{Api, Wire};

/// Small and odd, so that pieces split events and frames anywhere.
const PIECE_SIZE: usize = 61;

fn read_in_pieces(wire: Wire, framing: Framing, bytes: &[u8]) -> Result<Reply, CallError> {
    let mut reader = ReplyReader::new(wire, framing);
    for piece in bytes.chunks(PIECE_SIZE) {
        reader.push(piece)?;
    }
    reader.finish()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    CallError::from_body(400, bytes);
    for &wire in Wire::ALL {
        for framing in [
            Framing::Whole,
            Framing::Events,
            Framing::Frames,
            Framing::Lines,
        ] {
            if let Ok(reply) = read_in_pieces(wire, framing, bytes) {
                let request = Request {
                    messages: vec![Message::Assistant(reply)],
                    ..Request::default()
                };
                wire.request(&request, &Api::default());
            }
        }
    }
});
