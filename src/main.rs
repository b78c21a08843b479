//! The `schemalect` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    schemalect::cli::run(std::env::args_os()).into()
}
