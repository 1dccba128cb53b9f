//! Audacity's label tracks, as it and spreadsheets save them.

use std::ops::Range;

use crate::parse_time;

/// Audacity's own first. Spreadsheets write the next two, and people type the last two.
const SEPARATORS: [char; 5] = ['\t', ';', ',', '|', ' '];

/// One line of a label track.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    /// Seconds from the start of the recording.
    pub start: f64,
    /// The same as `start` for a point label, which covers nothing.
    pub end: f64,
    /// What the label says.
    pub text: String,
}

impl Label {
    /// From start to end, in seconds.
    pub fn range(&self) -> Range<f64> {
        self.start..self.end
    }
}

/// Why some text is not a usable label track.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LabelError {
    /// A line does not have two times.
    #[error(
        "line {line} is not a label: {text:?}; write a start, a tab and an end, such as 65.5 or 1:05.5"
    )]
    NotALabel {
        /// Counted from 1.
        line: usize,
        /// How the line begins.
        text: String,
    },
    /// A label ends before it starts.
    #[error("the label on line {0} ends before it starts")]
    Backwards(usize),
    /// There are labels, but each marks a single moment.
    #[error("its labels are all points, which cover no sound; select a stretch before adding each")]
    OnlyPoints,
}

/// Reads a label track: on each line a start, an end and any text.
///
/// Cells may be parted by tabs, semicolons or commas, and quoted. Times may have a decimal comma,
/// or minutes and hours. Titles, headings, empty rows and frequency ranges are passed over.
pub fn read_labels(track: &str) -> Result<Vec<Label>, LabelError> {
    let track = track.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let (mut labels, mut columns, mut title) = (Vec::new(), None, None);
    for (text, line) in track.split(['\n', '\r']).zip(1..) {
        let content = text.trim_start_matches(|it: char| {
            it.is_whitespace() || it == '"' || SEPARATORS.contains(&it)
        });
        // Audacity puts a spectral selection's frequencies on a line that starts with a backslash.
        if content.is_empty() || content.starts_with('\\') || content.starts_with("# ") {
            continue;
        }
        let rows = || SEPARATORS.iter().map(|&separator| cells(text, separator));
        let mistake = || LabelError::NotALabel {
            line,
            text: text.chars().take(40).collect(),
        };
        if let Some(label) = rows().find_map(|row| label(&row, columns.unwrap_or([0, 1]))) {
            if label.end < label.start {
                return Err(LabelError::Backwards(line));
            }
            labels.push(label);
        } else if let Some(named) = rows().find_map(|row| heading(&row)) {
            columns = Some(named);
        } else if labels.is_empty() && !is_broken_label(text) {
            title.get_or_insert_with(mistake);
        } else {
            return Err(mistake());
        }
    }
    match title {
        Some(mistake) if labels.is_empty() && columns.is_none() => Err(mistake),
        _ if !labels.is_empty() && labels.iter().all(|it| it.start == it.end) => {
            Err(LabelError::OnlyPoints)
        }
        _ => Ok(labels),
    }
}

fn cells(line: &str, separator: char) -> Vec<&str> {
    let mut is_quoted = false;
    let ends_cell = |letter: char| {
        is_quoted ^= letter == '"';
        letter == separator && !is_quoted
    };
    line.split(ends_cell)
        .map(|cell| cell.trim().trim_matches('"').trim())
        .filter(|cell| separator != ' ' || !cell.is_empty())
        .collect()
}

fn time(cell: &str) -> Option<f64> {
    // With both a point and a comma, the first parts the thousands.
    let thousands = match (cell.find('.'), cell.find(',')) {
        (Some(point), Some(comma)) if point < comma => '.',
        (Some(_), Some(_)) => ',',
        _ => '\u{a0}',
    };
    let cell = cell.replace([thousands, '\u{202f}'], "").replace(',', ".");
    let seconds = cell.parse().ok().or_else(|| parse_time(&cell).ok());
    seconds.filter(|seconds: &f64| seconds.is_finite())
}

fn label(cells: &[&str], [start, end]: [usize; 2]) -> Option<Label> {
    Some(Label {
        start: time(cells.get(start)?)?,
        end: time(cells.get(end)?)?,
        text: cells[start.max(end) + 1..].join(" ").trim().to_owned(),
    })
}

/// The columns of the start and the end, if these cells name them.
fn heading(cells: &[&str]) -> Option<[usize; 2]> {
    let find = |names: [&str; 2]| {
        let is_named = |cell: &&str| names.iter().any(|it| cell.to_lowercase().starts_with(it));
        cells.iter().position(is_named)
    };
    Some([find(["start", "begin"])?, find(["end", "stop"])?])
}

/// Whether a line that is no label has a number where a time would be, and so is no title either.
fn is_broken_label(line: &str) -> bool {
    let is_numeric = |cell: &&str| {
        cell.starts_with(|it: char| it.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
    };
    (SEPARATORS.into_iter().filter(|&separator| separator != ' '))
        .any(|separator| cells(line, separator).iter().take(2).any(is_numeric))
        || is_numeric(&cells(line, ' ')[0])
}
