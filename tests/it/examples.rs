//! Every `sh` block of the README and the manual runs as written, and prints what a `text`
//! block right after it shows. A block that needs a provider or
//! the reader's own files is a `console` block. Those of the first release still run too.

use std::path::Path;
use std::process::Command;

use walkdir::WalkDir;

#[test]
fn shell_examples_run() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let binary_folder = Path::new(env!("CARGO_BIN_EXE_schemalect"))
        .parent()
        .unwrap();
    let path = format!(
        "{}:{}",
        binary_folder.display(),
        std::env::var("PATH").unwrap()
    );
    let pages = WalkDir::new(checkout.join("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let mut count = 0;
    for page in pages
        .chain(["README.md", "tests/stored/manual.md"].map(|page| checkout.join(page)))
        .filter(|page| page.extension().is_some_and(|extension| extension == "md"))
    {
        let text = std::fs::read_to_string(&page).unwrap();
        for rest in text.split("```sh\n").skip(1) {
            let (block, after) = rest.split_once("```\n").unwrap();
            let scratch = tempfile::tempdir().unwrap();
            let mut shell = Command::new("sh");
            let output = shell
                .args(["-ec", block])
                .current_dir(checkout)
                .env("PATH", &path)
                .env("TMPDIR", scratch.path())
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{}:\n{block}{}",
                page.display(),
                String::from_utf8_lossy(&output.stderr)
            );
            if let Some(shown) = after.strip_prefix("\n```text\n") {
                let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
                for line in shown.lines().take_while(|&line| line != "```") {
                    assert!(
                        printed.contains(line.trim_end_matches("...")),
                        "{line}\nis not in:\n{printed}"
                    );
                }
            }
            count += 1;
        }
    }
    assert!(count >= 8, "only {count} examples were found");
}

#[test]
fn each_command_has_an_example_and_completions_know_it() {
    let folder = crate::folder::Folder::with(&[]);
    let help = folder.run("--help").stdout;
    let completions = folder.run("completions bash").stdout;
    let listed = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.is_empty());
    for command in listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
    {
        folder
            .run(&format!("{command} --help"))
            .assert(0, &[&format!("Example:\n  schemalect {command} ")]);
        assert!(completions.contains(command), "{command}");
    }
}
