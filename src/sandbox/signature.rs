//! abapGit saves a function module's parameters in `*"` comment lines, and ADT serves them as code. Each line keeps
//! its number in both forms.

const COMMENT: &str = "*\"";
const INDENT: &str = "  ";
/// Stands for the rule that ends the comment.
const END: &str = "  .";
const RULE: &str = "*\"----------------------------------------------------------------------";

fn is_function(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("FUNCTION"))
}

fn is_rule(line: &str) -> bool {
    line.starts_with("*\"--")
}

/// `None` unless the file has its parameters in comments.
pub fn as_code(file: &str) -> Option<String> {
    let lines: Vec<&str> = file.lines().collect();
    let first = lines.iter().position(|line| is_function(line))?;
    let heading =
        lines[first].trim_end().strip_suffix('.').filter(|heading| heading.split_whitespace().count() == 2)?;
    let comment: Vec<&str> = lines[first + 1..].iter().copied().take_while(|line| line.starts_with(COMMENT)).collect();
    let [opening, title, parameters @ .., closing] = &comment[..] else { return None };
    if !is_rule(opening) || !is_rule(closing) {
        return None;
    }

    let mut code: Vec<String> =
        lines[..first].iter().chain([&heading, opening, title]).map(|line| line.to_string()).collect();
    code.extend(parameters.iter().map(|line| line.replacen(COMMENT, INDENT, 1)));
    code.push(END.into());
    code.extend(lines[first + 1 + comment.len()..].iter().map(|line| line.to_string()));
    Some(joined(&code, file))
}

/// The reverse of `as_code`. `None` if an edit has left the signature in another form.
pub fn as_comments(code: &str, file: &str) -> Option<String> {
    let mut lines: Vec<String> = code.lines().map(String::from).collect();
    let first = lines.iter().position(|line| is_function(line))?;
    let end = first + lines[first..].iter().position(|line| line.trim_end().ends_with('.'))?;
    if lines[end] != END || !is_rule(&lines[first + 1]) {
        return None;
    }

    lines[first].push('.');
    for line in lines[first + 1..end].iter_mut().filter(|line| !line.starts_with(COMMENT)) {
        *line = format!("{COMMENT}{}", line.strip_prefix(INDENT).unwrap_or(line));
    }
    lines[end] = file.lines().filter(|line| is_rule(line)).nth(1).unwrap_or(RULE).into();
    Some(joined(&lines, code))
}

/// With a last line end if `original` has one.
fn joined(lines: &[String], original: &str) -> String {
    lines.join("\n") + if original.ends_with('\n') { "\n" } else { "" }
}
