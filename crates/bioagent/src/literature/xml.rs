//! Just enough of an XML tree to read PubMed's replies. No DTD is fetched and no entity is expanded
//! but XML's own.

use candor::{Cause, Fault};
use quick_xml::errors::{Error, IllFormedError};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

const MAX_DEPTH: usize = 64;

#[derive(Debug)]
pub(super) struct Element {
    pub name: String,
    attributes: Vec<(String, String)>,
    content: Vec<Content>,
}

#[derive(Debug)]
enum Content {
    Text(String),
    Element(Element),
}

/// The root element, if it has one of these names. A document that ends early is worth a retry.
pub(super) fn parse(text: &str, roots: &[&str]) -> Result<Element, Fault> {
    let unreadable =
        |reason: &str| Fault::new(Cause::Unreadable, format!("the reply is not PubMed's XML: {reason}"));
    let cut_off =
        || Fault::new(Cause::Interrupted, format!("the reply was cut off after {} bytes", text.len()));
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Element> = Vec::new();
    let mut has_prolog = false;
    loop {
        let content = match reader.read_event() {
            Ok(Event::Start(start)) => {
                let element = Element::opened_by(&start);
                if open.is_empty() && !roots.contains(&element.name.as_str()) {
                    return Err(unreadable(&format!("it starts with <{}>", element.name)));
                }
                if open.len() >= MAX_DEPTH {
                    return Err(unreadable(&format!("it is nested more than {MAX_DEPTH} levels deep")));
                }
                open.push(element);
                continue;
            }
            Ok(Event::End(_)) => match open.pop() {
                Some(element) if open.is_empty() => return Ok(element),
                Some(element) => Content::Element(element),
                None => return Err(unreadable("it starts with an end tag")),
            },
            Ok(Event::Text(text)) => Content::Text(text.xml10_content().into_owned()),
            Ok(Event::CData(text)) => Content::Text(text.xml10_content().into_owned()),
            Ok(Event::GeneralRef(name)) => Content::Text(match name.resolve_char_ref() {
                Ok(Some(character)) => character.to_string(),
                _ => resolve_xml_entity(&name).map_or_else(|| format!("&{};", &*name), str::to_owned),
            }),
            Ok(Event::Decl(_)) => {
                has_prolog = true;
                continue;
            }
            Ok(Event::Eof) | Err(Error::Syntax(_) | Error::IllFormed(IllFormedError::UnclosedReference))
                if has_prolog || !open.is_empty() =>
            {
                return Err(cut_off());
            }
            Ok(Event::Eof) => return Err(unreadable("it holds no element")),
            Ok(_) => continue,
            Err(error) => return Err(unreadable(&error.to_string())),
        };
        if let Some(parent) = open.last_mut() {
            parent.content.push(content);
        }
    }
}

impl Element {
    fn opened_by(start: &BytesStart<'_>) -> Self {
        let attributes = start.attributes().flatten().map(|each| (each.key.0.to_owned(), each.value));
        Self {
            name: start.name().0.to_owned(),
            attributes: attributes
                .map(|(key, raw)| {
                    (key, quick_xml::escape::unescape(&raw).map_or_else(|_| raw.to_string(), Into::into))
                })
                .collect(),
            content: Vec::new(),
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.content.iter().filter_map(|content| match content {
            Content::Element(element) => Some(element),
            Content::Text(_) => None,
        })
    }

    /// The elements at exactly this path below, as in `Article/Abstract/AbstractText`.
    pub fn all(&self, path: &str) -> Vec<&Self> {
        path.split('/').fold(vec![self], |parents, name| {
            parents.into_iter().flat_map(Self::children).filter(|child| child.name == name).collect()
        })
    }

    /// The first text that is not empty, at any of these paths.
    pub fn text_at(&self, paths: &[&str]) -> Option<String> {
        paths.iter().flat_map(|path| self.all(path)).map(Self::text).find(|text| !text.is_empty())
    }

    /// All text below, on one line.
    pub fn text(&self) -> String {
        let mut text = String::new();
        self.write(&mut text);
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Raised and divided numbers keep a sign between them: 10<sup>6</sup> is not 106.
    fn write(&self, text: &mut String) {
        let local = self.name.rsplit(':').next().unwrap_or(&self.name);
        if self.name.starts_with("mml:") && self.children().next().is_some() {
            let between = match local {
                "msup" => "^",
                "mfrac" => "/",
                "msub" | "msubsup" => "_",
                _ => "",
            };
            let parts: Vec<String> = self.children().map(Self::text).collect();
            text.push_str(&parts.join(between));
            return;
        }
        match (local, text.chars().next_back()) {
            ("sup", Some(before)) if before.is_alphanumeric() && self.starts_with_a_number() => {
                text.push('^')
            }
            ("sub", Some('0'..='9')) if self.starts_with_a_number() => text.push('_'),
            _ => {}
        }
        for content in &self.content {
            match content {
                Content::Text(part) => text.push_str(part),
                Content::Element(element) => element.write(text),
            }
        }
    }

    fn starts_with_a_number(&self) -> bool {
        match self.content.first() {
            Some(Content::Text(text)) => {
                text.trim_start().starts_with(|c: char| c.is_ascii_digit() || "-−–".contains(c))
            }
            Some(Content::Element(inner)) => inner.starts_with_a_number(),
            None => false,
        }
    }
}
