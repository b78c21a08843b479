//! The value flows: the mock is made to mean a value, and that value has to come out of the client.

use schemalect_normalizer::{Compiled, Sampler, Schema};
use schemalect_providers::Subject;
use schemalect_providers::client::{CallError, Output, Prompt};
use serde_json::Value;

use super::compare::compare;
use super::{Checked, Flow, Verifier};
use crate::mock::Step;

/// What the mock is made to say.
pub(super) struct Meaning {
    /// In the user's shape, as it should come out.
    pub value: Value,
    /// In wire shape, as the mock sends it.
    pub wire: Value,
}

pub(super) fn parse_schema(text: &str) -> Result<Value, String> {
    text.parse()
        .map_err(|error| format!("the schema cannot be read: {error}"))
}

impl Verifier {
    pub(super) async fn value_flow(&self, subject: &Subject, flow: Flow) -> Checked {
        let schema = parse_schema(&subject.spec.schema)?;
        let output = Output::raw(&schema).strict(self.strict).corrections(0);
        let compiled = self
            .client
            .compiled(&output, flow.method())
            .map_err(|error| error.to_string())?;
        let meaning = self.meaning(&subject.spec.schema, &compiled, flow)?;
        self.mock.play([Step::value(meaning.wire)]);
        let got = self
            .get(&output, flow)
            .await
            .map_err(|error| error.to_string())?;
        compare(&got, &meaning.value, &compiled)
    }

    async fn get(&self, output: &Output<Value>, flow: Flow) -> Result<Value, CallError> {
        let single = Prompt::new("Give one short, realistic example.");
        match flow {
            Flow::Elements => {
                let mut stream = self
                    .client
                    .stream_array(
                        output,
                        Prompt::new("Give exactly two short, realistic examples."),
                    )
                    .await?;
                let mut elements = Vec::new();
                while let Some(element) = stream.next().await? {
                    elements.push(element);
                }
                Ok(elements.into())
            }
            Flow::Stream => {
                let mut stream = self.client.stream_object(output, single).await?;
                while stream.next().await?.is_some() {}
                Ok(stream.finish().await?.value)
            }
            _ => Ok(self.client.generate_object(output, single).await?.value),
        }
    }

    /// The first sample of the schema that has a wire form.
    pub(super) fn meaning(
        &self,
        schema: &str,
        compiled: &Compiled,
        flow: Flow,
    ) -> Result<Meaning, String> {
        let sampler = Sampler::new(Schema::from_text(schema).map_err(|error| error.to_string())?);
        let mut reason = "no value that meets the schema was found".to_owned();
        let last_resort = std::iter::once_with(|| sampler.sample(self.seed)).flatten();
        for sample in sampler.samples(self.seed).chain(last_resort) {
            let value = match flow {
                Flow::Elements => Value::Array(vec![sample.clone(), sample]),
                _ => sample,
            };
            match (self.encode)(compiled, &value) {
                Ok(wire) => return Ok(Meaning { value, wire }),
                Err(error) => reason = error.to_string(),
            }
        }
        Err(reason)
    }
}
