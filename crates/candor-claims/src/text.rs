//! Small questions of a string.

/// The part of `text` between two offsets that the lexer gave.
pub fn slice(text: &str, start: usize, end: usize) -> &str {
    text.get(start..end).unwrap_or("")
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Words alone, each between spaces, so that case, spacing and the style of a dash do not matter.
pub fn plain(text: &str) -> String {
    let mut plain = String::from(" ");
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let in_number = c == '.' && chars.peek().is_some_and(char::is_ascii_digit);
        if c.is_alphanumeric() || in_number || matches!(c, '<' | '>') {
            plain.extend(c.to_lowercase());
        } else if !plain.ends_with(' ') {
            plain.push(' ');
        }
    }
    if !plain.ends_with(' ') {
        plain.push(' ');
    }
    plain
}
