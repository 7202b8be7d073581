use proptest::prelude::*;

use super::*;
use crate::abap::expression::fuzzing;
use crate::abap::types::Type;

/// Each is a name, a technical type and a value.
fn values(variables: &[(&str, &str, String)]) -> Values {
    let variable = |(name, technical_type, value): &(&str, &str, String)| Variable {
        id: (*name).into(),
        name: (*name).into(),
        technical_type: Type::named(technical_type),
        length: 8,
        value: value.clone(),
        ..Variable::default()
    };
    let mut values = Values::default();
    let names = variables.iter().map(|(name, ..)| (*name).to_owned()).collect();
    values.add_operands(&names, variables.iter().map(variable).collect());
    values
}

fn computed(values: &Values, typed: &str) -> Outcome<String> {
    values.value_of(&clean_expression(typed).unwrap()).map(|node| node.variable.value.clone())
}

fn with_decimals(units: i128, decimals: i64) -> String {
    bigdecimal::BigDecimal::new(units.into(), decimals).to_plain_string()
}

#[test]
fn a_name_stays_a_name_however_it_is_typed() {
    for typed in ["lt_a[ 2 ]-b", "lo -> a", " <fs>-a ", "zcl_a=>b", "lr->*", "lt[]", "(saplx)gv", r"{O:1*\CLASS=Z}-a"] {
        let clean = clean_expression(typed).unwrap();
        assert!(clean == clean_name(typed).unwrap() && Expression::parse(&clean).is_none(), "{typed}");
    }
    assert_eq!(clean_expression("lt[  id = 'a  b' ]-x.").unwrap(), "LT[ ID = 'a  b' ]-X");
}

#[test]
fn the_deepest_expression_that_may_be_typed_fits_the_stack() {
    for (open, close) in [("(", ")"), ("abs( ", " )"), ("a[ ", " ]"), ("- ", ""), ("1 + ", "")] {
        for depth in [10, (MAX_CHARACTERS - 1) / (open.len() + close.len())] {
            let outcome = computed(&Values::default(), &format!("{}1{}", open.repeat(depth), close.repeat(depth)));
            assert!(depth > 10 || !matches!(outcome, Err(NoValue::Invalid(_))), "{open}: {outcome:?}");
        }
    }
}

#[test]
fn any_expression_has_a_value_or_a_reason() {
    let typed = [
        ("A", "I", "-3"),
        ("P", "P", "12.50"),
        ("C", "C", "ü😀"),
        ("D", "D", "2026"),
        ("X", "X", "FF"),
        ("E", "Enum", "A"),
    ];
    let values = values(&typed.map(|(name, technical_type, value)| (name, technical_type, value.into())));
    let mut random = fastrand::Rng::with_seed(21);
    let mut results = 0;
    for _ in 0..fuzzing::rounds() {
        let text = fuzzing::text(&mut random, &["a", "p", "c", "c+1(1)", "d", "x", "e"]);
        let Ok(clean) = clean_expression(&text) else { continue };
        match values.value_of(&clean) {
            Ok(_) => results += 1,
            Err(reason) => assert!(reason.to_string().ends_with('.'), "{text}: {reason}"),
        }
    }
    assert!(results > fuzzing::rounds() / 10, "{results}");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn arithmetic_agrees_with_whole_numbers(a in -40_000..40_000_i128, b in -99..99_i128, cents: i64) {
        let cents = i128::from(cents);
        let values = values(&[("A", "I", a.to_string()), ("B", "I", b.to_string()), ("P", "P", with_decimals(cents, 2))]);
        assert_eq!(computed(&values, "a * a - b"), Ok((a * a - b).to_string()));
        assert_eq!(computed(&values, "p * p + a"), Ok(with_decimals(cents * cents + a * 10_000, 4)));
        assert_eq!(computed(&values, "p * 100 < a OR NOT b >= a"), Ok((cents < a || b < a).to_string()));
        if b != 0 {
            assert_eq!(computed(&values, "a / b"), Ok(((a as f64 / b as f64).round() as i128).to_string()));
            assert_eq!(computed(&values, "a DIV b * b + a MOD b"), Ok(a.to_string()));
        }
    }

    #[test]
    fn any_text_has_one_spelling_and_a_value_or_a_reason(
        typed in "((a|c|d|x|1|2\\.5|'é '|`😀`|\\+|-|\\*\\*|/|=|<|!=|&&|\\(|\\)|\\[|\\]|c\\+1\\(2\\)|strlen\\(|AND|NOT|CP|IS INITIAL|\\PC) ?){1,7}",
    ) {
        let values = values(&[("A", "I", "-3".into()), ("C", "C", "ü😀".into()), ("D", "D", "2026".into()), ("X", "X", "FF".into())]);
        if let Ok(clean) = clean_expression(&typed) {
            assert_eq!(clean_expression(&clean).as_ref(), Ok(&clean), "{typed}");
            assert!(values.value_of(&clean).err().is_none_or(|reason| reason.to_string().ends_with('.')));
        }
    }
}
