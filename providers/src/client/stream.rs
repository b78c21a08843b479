//! Getting a value while it is written. What was handed out cannot be taken back, so a faulty
//! stream is an error and does not go back to the model.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_core::Stream;
use schemalect_normalizer::Patch;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::incoming::Incoming;
use super::turn::Progress;
use super::{CallError, Client, Generated, Method, Output, Prompt};

/// The next item, or `None` at the end.
type Next<T> = Result<Option<T>, CallError>;

/// Makes a [`Stream`] end after its first error.
#[derive(Debug, Default)]
struct Fuse {
    is_blown: bool,
}

impl Fuse {
    /// Turns what a `next` method gives into a stream's item, and remembers an error.
    fn pass<T>(&mut self, next: Next<T>) -> Poll<Option<Result<T, CallError>>> {
        self.is_blown = next.is_err();
        Poll::Ready(next.transpose())
    }
}

/// One value while it is written.
///
/// As a [`Stream`] it gives a copy of each partial value, and ends after its first error.
/// [`next`](Self::next) lends the same values without copying. Both are cancel-safe: to stop
/// waiting for an item loses nothing.
#[derive(Debug)]
pub struct ObjectStream<T> {
    incoming: Incoming,
    output: Output<T>,
    fuse: Fuse,
}

impl<T: DeserializeOwned> ObjectStream<T> {
    /// The value so far, in the user's shape and not yet validated; `None` at the end.
    pub async fn next(&mut self) -> Result<Option<&Value>, CallError> {
        let progress = poll_fn(|context| self.poll_partial(context)).await?;
        Ok(self.partial_after(progress))
    }

    /// The next JSON Patch operations that build the value; `None` at the end. Use this from the
    /// start, in place of [`next`](Self::next).
    pub async fn next_patches(&mut self) -> Result<Option<Vec<Patch>>, CallError> {
        poll_fn(|context| self.poll_patches(context)).await
    }

    /// The JSON Patch operations that build the value, as a [`Stream`]. Call this before reading
    /// anything.
    pub fn into_patches(self) -> PatchStream<T> {
        PatchStream {
            object: self,
            due: Vec::new().into_iter(),
        }
    }

    /// Reads to the end, and gives the validated value.
    pub async fn finish(self) -> Result<Generated<T>, CallError> {
        self.incoming
            .finish(|decoded| self.output.read_one(decoded))
            .await
    }

    /// Reads on until there is a partial value to show. Prose may come before it.
    fn poll_partial(&mut self, context: &mut Context<'_>) -> Poll<Result<Progress, CallError>> {
        loop {
            let progress = ready!(self.incoming.poll_advance(context))?;
            if progress == Progress::Ended || self.incoming.decoder.partial().is_some() {
                return Poll::Ready(Ok(progress));
            }
        }
    }

    fn partial_after(&self, progress: Progress) -> Option<&Value> {
        match progress {
            Progress::More => self.incoming.decoder.partial(),
            Progress::Ended => None,
        }
    }

    fn poll_patches(&mut self, context: &mut Context<'_>) -> Poll<Next<Vec<Patch>>> {
        self.incoming.decoder.collect_patches();
        loop {
            let progress = ready!(self.incoming.poll_advance(context))?;
            let patches = self.incoming.decoder.take_patches();
            if !patches.is_empty() {
                return Poll::Ready(Ok(Some(patches)));
            }
            if progress == Progress::Ended {
                return Poll::Ready(Ok(None));
            }
        }
    }
}

impl<T: DeserializeOwned> Stream for ObjectStream<T> {
    type Item = Result<Value, CallError>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.fuse.is_blown {
            return Poll::Ready(None);
        }
        let progress = ready!(self.poll_partial(context));
        let next = progress.map(|progress| self.partial_after(progress).cloned());
        self.fuse.pass(next)
    }
}

/// The JSON Patch operations that build one value, from [`ObjectStream::into_patches`].
///
/// It is a cancel-safe [`Stream`] that ends after its first error.
#[derive(Debug)]
pub struct PatchStream<T> {
    object: ObjectStream<T>,
    /// The operations that have arrived, and have not been handed out.
    due: std::vec::IntoIter<Patch>,
}

impl<T: DeserializeOwned> PatchStream<T> {
    /// Reads to the end, and gives the validated value.
    pub async fn finish(self) -> Result<Generated<T>, CallError> {
        self.object.finish().await
    }

    fn poll_patch(&mut self, context: &mut Context<'_>) -> Poll<Next<Patch>> {
        if self.due.as_slice().is_empty()
            && let Some(patches) = ready!(self.object.poll_patches(context))?
        {
            self.due = patches.into_iter();
        }
        Poll::Ready(Ok(self.due.next()))
    }
}

impl<T: DeserializeOwned> Stream for PatchStream<T> {
    type Item = Result<Patch, CallError>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.object.fuse.is_blown {
            return Poll::Ready(None);
        }
        let next = ready!(self.poll_patch(context));
        self.object.fuse.pass(next)
    }
}

/// An array while it is written.
///
/// As a [`Stream`] it gives each element, and ends after its first error. [`next`](Self::next)
/// gives the same elements, but can go on past a faulty one. Both are cancel-safe: to stop waiting
/// for an element loses nothing.
#[derive(Debug)]
pub struct ElementStream<T> {
    incoming: Incoming,
    output: Output<T>,
    next_index: usize,
    fuse: Fuse,
}

impl<T: DeserializeOwned> ElementStream<T> {
    /// The next element, validated, as soon as it closes; `None` once the whole array is in.
    pub async fn next(&mut self) -> Result<Option<T>, CallError> {
        poll_fn(|context| self.poll_element(context)).await
    }

    /// Reads to the end, and gives the whole array.
    pub async fn finish(self) -> Result<Generated<Vec<T>>, CallError> {
        self.incoming
            .finish(|decoded| self.output.read_all(decoded))
            .await
    }

    fn poll_element(&mut self, context: &mut Context<'_>) -> Poll<Next<T>> {
        loop {
            if let Some(decoded) = self.incoming.decoder.next_element() {
                let index = self.next_index;
                self.next_index += 1;
                let element = self.output.read_element(&decoded?.value, index)?;
                return Poll::Ready(Ok(Some(element)));
            }
            if self.incoming.is_complete() {
                return Poll::Ready(Ok(None));
            }
            ready!(self.incoming.poll_advance(context))?;
        }
    }
}

impl<T: DeserializeOwned> Stream for ElementStream<T> {
    type Item = Result<T, CallError>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.fuse.is_blown {
            return Poll::Ready(None);
        }
        let next = ready!(self.poll_element(context));
        self.fuse.pass(next)
    }
}

impl Client {
    /// Streams one value.
    ///
    /// ```no_run
    /// # use schemalect_providers::Profile;
    /// # use schemalect_providers::client::{Client, Output};
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct City {
    ///     name: String,
    /// }
    ///
    /// let client = Client::new(Profile::load("openai")?, "gpt-5.4-mini");
    /// let output = Output::<City>::of();
    /// let mut stream = client.stream_object(&output, "The capital of Peru").await?;
    /// while let Some(partial) = stream.next().await? {
    ///     println!("so far: {partial}");
    /// }
    /// println!("validated: {}", stream.finish().await?.value.name);
    /// # Ok(()) }
    /// ```
    pub async fn stream_object<T: DeserializeOwned>(
        &self,
        output: &Output<T>,
        prompt: impl Into<Prompt>,
    ) -> Result<ObjectStream<T>, CallError> {
        Ok(ObjectStream {
            incoming: Incoming::start(self, output, Method::StreamObject, prompt.into()).await?,
            output: output.clone(),
            fuse: Fuse::default(),
        })
    }

    /// Streams an array, of which `output` describes one element.
    ///
    /// ```no_run
    /// # use schemalect_providers::Profile;
    /// # use schemalect_providers::client::{Client, Output};
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct City {
    ///     name: String,
    /// }
    ///
    /// let client = Client::new(Profile::load("openai")?, "gpt-5.4-mini");
    /// let output = Output::<City>::of();
    /// let mut cities = client.stream_array(&output, "Three cities in Peru").await?;
    /// while let Some(city) = cities.next().await? {
    ///     println!("{}", city.name);
    /// }
    ///
    /// // It is a `Stream` too.
    /// use futures_util::TryStreamExt;
    /// let cities = client.stream_array(&output, "Three cities in Chile").await?;
    /// let names: Vec<String> = cities.map_ok(|city| city.name).try_collect().await?;
    /// # Ok(()) }
    /// ```
    pub async fn stream_array<T: DeserializeOwned>(
        &self,
        output: &Output<T>,
        prompt: impl Into<Prompt>,
    ) -> Result<ElementStream<T>, CallError> {
        Ok(ElementStream {
            incoming: Incoming::start(self, output, Method::StreamArray, prompt.into()).await?,
            output: output.clone(),
            next_index: 0,
            fuse: Fuse::default(),
        })
    }
}
