//! Times the llmshim crate's strict OpenAI output, text in to text out, on a file with a schema a line.

use llmshim::schema::{Target, normalize_output_for};

fn main() {
    let schemas = std::fs::read_to_string(std::env::args().nth(1).expect("name a file")).unwrap();
    let start = std::time::Instant::now();
    for line in schemas.lines() {
        let output = normalize_output_for(Target::OpenAiChat, &line.parse().unwrap(), true);
        std::hint::black_box(output.schema.to_string());
    }
    println!("{}", start.elapsed().as_secs_f64());
}
