//! The two spellings of nested maps and lists that a profile is written in: BOLT's YAML, and JSON.

use crate::json::write;
use crate::text::Append;

pub(super) trait Emit: Sized {
    fn key(&mut self, key: &str);
    fn number(&mut self, number: u64);
    fn hex(&mut self, number: u64);
    fn text(&mut self, text: &[u8]);
    /// A word that needs no quotes, such as `true`.
    fn word(&mut self, word: &str);
    /// A list in brackets.
    fn list<T>(&mut self, elements: &[T], element: impl Fn(&mut Self, &T));
    /// A map in braces.
    fn map(&mut self, members: impl FnOnce(&mut Self));

    /// A list of maps that in YAML have a line for each member.
    fn long_list<T>(&mut self, elements: &[T], members: impl Fn(&mut Self, &T)) {
        self.list(elements, |out, element| out.map(|out| members(out, element)));
    }

    #[inline(always)]
    fn put(&mut self, key: &str, value: impl Into<u64>) {
        self.key(key);
        self.number(value.into());
    }

    #[inline(always)]
    fn put_hex(&mut self, key: &str, value: impl Into<u64>) {
        self.key(key);
        self.hex(value.into());
    }

    #[inline(always)]
    fn put_nonzero(&mut self, key: &str, value: impl Into<u64>) {
        let value = value.into();
        if value != 0 {
            self.put(key, value);
        }
    }

    /// A list of maps, unless it is empty.
    #[inline(always)]
    fn put_maps<T>(&mut self, key: &str, elements: &[T], members: impl Fn(&mut Self, &T)) {
        if !elements.is_empty() {
            self.key(key);
            self.list(elements, |out, element| out.map(|out| members(out, element)));
        }
    }
}

pub(super) struct Json<'a> {
    pub out: &'a mut Vec<u8>,
    pub is_first: bool,
}

impl Emit for Json<'_> {
    #[inline(always)]
    fn key(&mut self, key: &str) {
        self.out.put(if std::mem::take(&mut self.is_first) { "\"" } else { ",\"" });
        self.out.put(key);
        self.out.put("\":");
    }

    fn number(&mut self, number: u64) {
        write::count(self.out, number);
    }

    fn hex(&mut self, number: u64) {
        write::short_hex(self.out, number);
    }

    fn text(&mut self, text: &[u8]) {
        write::name(self.out, text);
    }

    fn word(&mut self, word: &str) {
        self.out.put(word);
    }

    fn list<T>(&mut self, elements: &[T], element: impl Fn(&mut Self, &T)) {
        self.out.push(b'[');
        for (index, value) in elements.iter().enumerate() {
            self.out.put(if index > 0 { "," } else { "" });
            element(self, value);
        }
        self.out.push(b']');
    }

    fn map(&mut self, members: impl FnOnce(&mut Self)) {
        self.out.push(b'{');
        self.is_first = true;
        members(self);
        self.is_first = false;
        self.out.push(b'}');
    }
}

pub(super) struct Yaml<'a> {
    out: &'a mut Vec<u8>,
    /// Past this column, what is in brackets goes on in a new line.
    width: usize,
    line_start: usize,
    indent: usize,
    /// The column of the innermost open bracket.
    bracket: Option<usize>,
    /// Nothing has been written yet in the innermost bracket or list element.
    is_first: bool,
}

const SPACES: [u8; 16] = [b' '; 16];

impl<'a> Yaml<'a> {
    /// Goes on at the end of a line, in a map with this `indent`.
    pub fn new(out: &'a mut Vec<u8>, indent: usize, width: usize) -> Yaml<'a> {
        Yaml { line_start: out.len(), out, width, indent, bracket: None, is_first: false }
    }

    fn new_line(&mut self, indent: usize) {
        self.out.push(b'\n');
        self.line_start = self.out.len();
        self.out.resize(self.line_start + indent, b' ');
    }

    /// Writes a map as an element of the list that is indented below the current map.
    pub fn element(&mut self, members: impl FnOnce(&mut Self)) {
        self.new_line(self.indent + 2);
        self.out.put("- ");
        (self.indent, self.is_first) = (self.indent + 4, true);
        members(self);
        self.indent -= 4;
    }

    /// Ends a key's line, for a value that starts in the next.
    pub fn drop_padding(&mut self) {
        self.out.truncate(self.out.trim_ascii_end().len());
    }

    #[inline(always)]
    fn separate(&mut self, bracket: usize) {
        if !std::mem::take(&mut self.is_first) {
            self.out.put(", ");
        }
        if self.out.len() - self.line_start > self.width {
            self.new_line(bracket + 2);
        }
    }

    #[inline(always)]
    fn bracketed(&mut self, [open, close]: [&str; 2], inside: impl FnOnce(&mut Self, usize)) {
        let column = self.out.len() - self.line_start;
        let outer = self.bracket.replace(column);
        self.out.put(open);
        self.is_first = true;
        inside(self, column);
        self.out.put(close);
        (self.bracket, self.is_first) = (outer, false);
    }
}

impl Emit for Yaml<'_> {
    #[inline(always)]
    fn key(&mut self, key: &str) {
        match self.bracket {
            Some(bracket) => self.separate(bracket),
            None if std::mem::take(&mut self.is_first) => {}
            None => self.new_line(self.indent),
        }
        self.out.put(key);
        self.out.push(b':');
        self.out.put(
            &SPACES[..if self.bracket.is_some() {
                1
            } else {
                16usize.saturating_sub(key.len()).max(1)
            }],
        );
    }

    fn number(&mut self, number: u64) {
        self.out.put_decimal(number);
    }

    fn hex(&mut self, number: u64) {
        self.out.put("0x");
        let start = self.out.len();
        self.out.put_hex(number);
        self.out[start..].make_ascii_uppercase();
    }

    fn text(&mut self, text: &[u8]) {
        let text = String::from_utf8_lossy(text);
        let is_bare = |c: char| c.is_ascii_alphanumeric() || "_-.,^ \t".contains(c);
        let is_a_value = ["true", "false", "null", ".inf", ".nan"]
            .iter()
            .any(|word| text.eq_ignore_ascii_case(word))
            || text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
                && (text.parse::<f64>().is_ok()
                    || text.starts_with("0x")
                    || text.starts_with("0o"));
        if text.chars().all(is_bare)
            && !is_a_value
            && !text.is_empty()
            && text.trim() == text
            && !text.starts_with(['-', ','])
        {
            self.out.put(&*text);
        } else if text.chars().all(|c| c == '\t' || (' '..='~').contains(&c)) {
            self.out.put(format!("'{}'", text.replace('\'', "''")));
        } else {
            let escaped = |c: char| match c {
                '"' | '\\' => format!("\\{c}"),
                _ if c.is_control() => format!("\\x{:02X}", u32::from(c)),
                '\u{2028}' | '\u{2029}' | '\u{feff}' => format!("\\u{:04X}", u32::from(c)),
                _ => c.into(),
            };
            self.out.put(format!("\"{}\"", text.chars().map(escaped).collect::<String>()));
        }
    }

    fn word(&mut self, word: &str) {
        self.out.put(word);
    }

    fn list<T>(&mut self, elements: &[T], element: impl Fn(&mut Self, &T)) {
        self.bracketed(["[ ", " ]"], |out, bracket| {
            for value in elements {
                out.separate(bracket);
                element(out, value);
            }
        });
    }

    fn map(&mut self, members: impl FnOnce(&mut Self)) {
        self.bracketed(["{ ", " }"], |out, _| members(out));
    }

    fn long_list<T>(&mut self, elements: &[T], members: impl Fn(&mut Self, &T)) {
        self.drop_padding();
        elements.iter().for_each(|element| self.element(|out| members(out, element)));
    }
}

/// Appends `text` as LLVM spells a string in YAML.
pub fn put_scalar(text: &[u8], out: &mut Vec<u8>) {
    Yaml::new(out, 0, usize::MAX).text(text);
}
