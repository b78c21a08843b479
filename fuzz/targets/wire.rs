//! Any bytes as a response on any wire: no panic, and a reply can be sent back.
#![no_main]

use schemalect::wire::{CallError, Framing, Message, ReplyReader, Request};
use schemalect::{Api, Wire};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    CallError::from_body(400, bytes);
    for &wire in Wire::ALL {
        for framing in [Framing::Whole, Framing::Events, Framing::Frames] {
            let mut reader = ReplyReader::new(wire, framing);
            if let Ok(reply) = bytes
                .chunks(61)
                .try_for_each(|piece| reader.push(piece))
                .and_then(|()| reader.finish())
            {
                wire.request(
                    &Request {
                        messages: vec![Message::Assistant(reply)],
                        ..Request::default()
                    },
                    &Api::default(),
                );
            }
        }
    }
});
