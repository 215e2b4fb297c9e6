//! The `bioagent` command.

fn main() -> std::process::ExitCode {
    bioagent::cli::main()
}
