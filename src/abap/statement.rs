//! Splits source into statements, with chains (`DATA: a, b.`) written out. A body in SQL gives no statement.

use super::native;
use super::token::{Kind, Token, Tokens};

#[derive(Debug, Clone)]
pub struct Statement<'a> {
    /// Never empty, and without comments or the closing period.
    pub tokens: Vec<Token<'a>>,
    pub first_line: u32,
    pub last_line: u32,
    /// Whether only the first word of its chain's start is in `tokens`.
    pub is_cut: bool,
}

pub fn statements(source: &str) -> Vec<Statement<'_>> {
    let mut found = Vec::new();
    let (mut chain, mut own): (Vec<Token>, Vec<Token>) = (Vec::new(), Vec::new());
    let mut first_line = None;
    // A long start is written out before every comma of its chain, which without a limit takes quadratic memory.
    let mut copies_left = source.len() + 10_000;
    let mut unread = Tokens::new(source);
    while let Some(token) = unread.find(|token| token.kind != Kind::Comment) {
        let line = *first_line.get_or_insert(token.line);
        match token.text {
            ":" => chain.append(&mut own),
            "." | "," if token.text == "." || !chain.is_empty() => {
                let is_cut = chain.len() > copies_left.max(1);
                let mut tokens = if is_cut { chain[..1].to_vec() } else { chain.clone() };
                copies_left = copies_left.saturating_sub(chain.len());
                tokens.append(&mut own);
                if let Some(keyword) = native::closing_keyword(&tokens) {
                    unread.skip_bytes(native::body_length(unread.rest(), keyword));
                }
                if !tokens.is_empty() {
                    found.push(Statement { tokens, first_line: line, last_line: token.line, is_cut });
                }
                if token.text == "." {
                    chain.clear();
                }
                first_line = None;
            }
            _ => own.push(token),
        }
    }
    found
}

/// For each loop over the table, the line of the first statement inside it.
pub fn loops_over(source: &str, table: &str) -> Vec<u32> {
    let is_over_it = |statement: &Statement| {
        let [first, second, name @ ..] = &statement.tokens[..] else { return false };
        let is_addition = |token: &Token| {
            ["INTO", "ASSIGNING", "REFERENCE", "TRANSPORTING", "WHERE", "FROM", "TO", "USING"]
                .iter()
                .any(|word| token.is(word))
        };
        let name: String =
            name.iter().take_while(|token| !is_addition(token)).map(|token| token.text.to_uppercase()).collect();
        first.is("LOOP") && second.is("AT") && name.trim_start_matches("ME->") == table
    };
    statements(source).windows(2).filter(|pair| is_over_it(&pair[0])).map(|pair| pair[1].first_line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_with_a_long_start_takes_linear_memory() {
        let source = format!("CLEAR {}: {} z.", "a ".repeat(8_000), "b,".repeat(8_000));
        let found = statements(&source);
        assert_eq!((found.len(), found[0].is_cut, found[8_000].is_cut), (8_001, false, true));
        assert!(found.iter().map(|statement| statement.tokens.len()).sum::<usize>() < 2 * source.len());
    }
}
