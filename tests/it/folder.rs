//! A temporary folder in which the `schemalect` command runs.

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

pub struct Folder {
    root: tempfile::TempDir,
}

impl Folder {
    /// A new folder with these files, each as its path and its text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Folder {
            root: tempfile::tempdir().unwrap(),
        };
        for (path, text) in files {
            folder.write(path, text);
        }
        folder
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn path(&self, path: &str) -> std::path::PathBuf {
        self.root.path().join(path)
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.path().join(path)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.feed(arguments, "")
    }

    pub fn feed(&self, arguments: &str, stdin: &str) -> Run {
        self.run_in(".", arguments, stdin)
    }

    pub fn run_in(&self, subfolder: &str, arguments: &str, stdin: &str) -> Run {
        let mut command = cargo_bin_cmd!("schemalect");
        command
            .current_dir(self.root.path().join(subfolder))
            .args(arguments.split_whitespace());
        command.write_stdin(stdin).output().unwrap().into()
    }
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        Run {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stderr)
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// One field of each finding of `check --format json`.
    pub fn findings(&self, field: &str) -> Vec<Value> {
        self.json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding[field].clone())
            .collect()
    }

    /// Asserts the exit status, and that the command said each of the texts on either stream.
    #[track_caller]
    pub fn assert(&self, status: i32, texts: &[&str]) {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, status, "{said}");
        for text in texts {
            assert!(said.contains(text), "`{text}` is not in:\n{said}");
        }
    }
}
