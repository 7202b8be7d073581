//! Random expressions, whole and damaged, for the tests of everything that reads one.

use fastrand::Rng;

use super::{Cursor, Typing};

const LITERALS: [&str; 16] = [
    "0",
    "1",
    "-7",
    "2147483647",
    "9999999999999999999999999999999",
    "1.5",
    "'1E+6144'",
    "'1E-6000'",
    "''",
    "'é😀 '",
    "'*#+'",
    "`a b`",
    "'2026-12-31'",
    "'FF'",
    "abap_true",
    "space",
];
/// Each `§` stands for a value, and each `¤` for a condition.
const VALUES: [&str; 24] = [
    "§ + §",
    "§ - §",
    "§ * §",
    "§ / §",
    "§ ** §",
    "§ DIV §",
    "§ MOD §",
    "§ && §",
    "- §",
    "( § )",
    "|a{ § }|",
    "abs( § )",
    "strlen( § )",
    "sqrt( § )",
    "ipow( base = § exp = § )",
    "round( val = § dec = § )",
    "substring( val = § off = § len = § )",
    "CONV decfloat34( § )",
    "CONV d( § )",
    "CONV f( § )",
    "xsdbool( ¤ )",
    "t[ k = § ]-a",
    "COND #( WHEN ¤ THEN § ELSE § )",
    "VALUE t( FOR i = § UNTIL ¤ ( a = § ) )",
];
const CONDITIONS: [&str; 12] = [
    "§ = §",
    "§ < §",
    "§ CP §",
    "§ CS §",
    "§ CO §",
    "§ BETWEEN § AND §",
    "§ IN ( § , § )",
    "§ LIKE 'a%'",
    "§ IS INITIAL",
    "¤ AND ¤",
    "( ¤ OR ¤ )",
    "NOT ¤",
];
const DAMAGE: [&str; 20] =
    ["(", ")", "[", "]", "'", "`", "|", "{", "\"", "\\", "-", "->", "=>", "+1(2)", "!", ",", ".", "/a", "ü", " "];

/// How many texts a fuzzing test tries. `ABAPDBG_FUZZ_ROUNDS` makes it a long run.
pub fn rounds() -> usize {
    std::env::var("ABAPDBG_FUZZ_ROUNDS").map_or(3_000, |rounds| rounds.parse().unwrap())
}

/// An expression with these names as its variables. One in three is damaged.
pub fn text(random: &mut Rng, names: &[&str]) -> String {
    let start = if random.u8(..4) == 0 { "§" } else { "¤" };
    let mut text = grown(random, start, names, 3);
    while random.u8(..3) == 0 {
        let place = text.floor_char_boundary(random.usize(..=text.len()));
        if place < text.len() && random.bool() {
            text.remove(place);
        } else {
            text.insert_str(place, pick(random, &DAMAGE));
        }
    }
    text
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn grown(random: &mut Rng, form: &str, names: &[&str], depth: usize) -> String {
    let mut text = String::new();
    for character in form.chars() {
        let inner = match character {
            '§' if depth > 0 && random.bool() => pick(random, &VALUES),
            '§' if random.bool() => pick(random, names),
            '§' => pick(random, &LITERALS),
            '¤' if depth > 0 => pick(random, &CONDITIONS),
            '¤' => CONDITIONS[0],
            _ => {
                text.push(character);
                continue;
            }
        };
        text += &grown(random, inner, names, depth.saturating_sub(1));
    }
    text
}

#[test]
fn any_text_is_parsed_or_refused() {
    let mut random = Rng::with_seed(20);
    let (mut parsed, mut refused) = (0, 0);
    for _ in 0..rounds() {
        let text = text(&mut random, &["a", "<b>-c", "o->m( x = 1 )", "z=>y+1(2)", "r->*"]);
        let is_abap = Cursor::<Typing>::parse(&text).is_some();
        let is_typed = Cursor::<Typing>::parse_typed(&text).is_some();
        parsed += usize::from(is_typed);
        refused += usize::from(!is_abap);
    }
    assert!(parsed > rounds() / 4 && refused > rounds() / 4, "{parsed} {refused}");
}

#[test]
fn nesting_and_chains_of_any_size_are_refused_quickly() {
    let forms = [
        ("( ", " )"),
        ("NOT ", ""),
        ("- ", ""),
        ("a[ ", " ]"),
        ("f( ", " )"),
        ("1 + ", ""),
        ("2 ** ", ""),
        ("a->", ""),
        ("|{ ", " }|"),
        ("VALUE #( ( ", " ) )"),
        ("xsdbool( ", " BETWEEN 1 AND 2 )"),
        ("xsdbool( ", " IN ( 1, 2 ) )"),
    ];
    for (open, close) in forms {
        let text = format!("{}a{}", open.repeat(2_000), close.repeat(2_000));
        assert!(Cursor::<Typing>::parse_typed(&text).is_none(), "{open}");
    }
    // Within the limit of nesting, each copy of a left side would double the tree.
    let doubling = format!("{}a{}", "xsdbool( ".repeat(25), " IN ( 1, 2 ) )".repeat(25));
    assert!(Cursor::<Typing>::parse_typed(&doubling).is_none());
}
