//! Whole exchanges: the streaming decoder, the client, the mock, conformance runs and their
//! commands. Every server is on loopback.

mod cli;
mod client;
mod conform;
mod control;
mod faults;
mod faulty;
#[expect(dead_code, reason = "the other target uses the rest")]
#[path = "../it/folder.rs"]
mod folder;
mod framing;
mod futures;
mod gateway;
mod live;
mod mock;
mod probe;
mod readers;
mod real_world;
mod recordings;
mod replies;
mod requests;
mod restore;
mod scripts;
mod stream;
mod support;
mod talk;
mod tools;
mod transport;
mod unscripted;
mod verify;
