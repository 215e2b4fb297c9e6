//! A model's text, before anything has vouched for it.

use std::fmt;

use serde::de::{DeserializeOwned, Error};

/// A model's text. It cannot be shown until a review, or `Draft::check`, has passed it:
///
/// ```
/// # use candor_core::{contract::Draft, unchecked::Unchecked};
/// let (text, facts) = (Unchecked::from("ACME owes $77."), candor_claims::Facts::new());
/// assert_eq!(format!("{text:?}"), "Unchecked(14 bytes)");
/// assert_eq!(Draft::check(text, &facts).text(), None);
/// ```
///
/// It cannot be printed, read as a string, serialised, or passed off as code's own:
///
/// ```compile_fail,E0277
/// fn show(text: candor_core::unchecked::Unchecked) { println!("{text}") }
/// ```
/// ```compile_fail,E0308
/// fn show(text: &candor_core::unchecked::Unchecked) -> &str { text }
/// ```
/// ```compile_fail,E0277
/// fn show(text: candor_core::unchecked::Unchecked) -> impl AsRef<str> { text }
/// ```
/// ```compile_fail,E0277
/// fn show(text: candor_core::unchecked::Unchecked) { serde_json::to_string(&text); }
/// ```
/// ```compile_fail,E0277
/// fn show(text: candor_core::unchecked::Unchecked) { candor_core::contract::Draft::rendered(text); }
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Unchecked(pub(crate) String);

impl Unchecked {
    /// Reads the JSON object in it, with or without a code fence or a remark around it. This is for a reply
    /// that is data to act on, such as a search term. No claim in it is checked, so validate each field.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        let object = self.0.find('{').and_then(|start| self.0.get(start..));
        let object = object.ok_or_else(|| serde_json::Error::custom("it holds no JSON object"))?;
        T::deserialize(&mut serde_json::Deserializer::from_str(object))
    }
}

impl<T: Into<String>> From<T> for Unchecked {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl From<&Self> for Unchecked {
    fn from(text: &Self) -> Self {
        text.clone()
    }
}

impl fmt::Debug for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Unchecked({} bytes)", self.0.len())
    }
}

/// For the runtime, which stores the text and sends it back to its model. `candor` does not export this.
pub fn reveal(text: &Unchecked) -> &str {
    &text.0
}
