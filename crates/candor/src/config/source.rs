//! An agent's file as text, and places in it.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::error::Error;

/// A mistake, and where in the file it is.
pub(crate) struct Mistake {
    pub span: Range<usize>,
    pub message: String,
}

impl Mistake {
    pub fn at<T>(place: &Spanned<T>, message: impl ToString) -> Self {
        Self { span: place.span(), message: message.to_string() }
    }
}

/// The file as it was written: unexpanded, so it can be stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn error(&self, Mistake { span, message }: Mistake) -> Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|byte| *byte == b'\n').count();
        Error::Config(format!("{}:{line}: {message}", self.path.display()))
    }
}
