//! Dates as day numbers. SAP counts from 01.01.0001, in the Julian calendar up to 04.10.1582.

use time::macros::date;
use time::{Date, Duration, Month};

const FIRST_GREGORIAN: Date = date!(1582 - 10 - 15);
const FIRST_GREGORIAN_DAY: i64 = 577_737;
const LAST_DAY: i64 =
    FIRST_GREGORIAN_DAY + (date!(9999 - 12 - 31).to_julian_day() - FIRST_GREGORIAN.to_julian_day()) as i64;
const DAYS_BEFORE_MONTH: [i64; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
pub const SECONDS_A_DAY: i64 = 86_400;

fn julian_day(year: i64, month: usize) -> i64 {
    (year - 1) * 365 + (year - 1) / 4 + DAYS_BEFORE_MONTH[month - 1] + i64::from(year % 4 == 0 && month > 2)
}

fn numbers<const N: usize>(text: &str, widths: [usize; N]) -> Option<[i64; N]> {
    let (mut numbers, mut rest) = ([0; N], text);
    for (number, width) in numbers.iter_mut().zip(widths) {
        let (digits, after) = rest.split_at_checked(width)?;
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        *number = digits.parse().ok()?;
        rest = after;
    }
    Some(numbers)
}

/// `None` for a date that does not exist.
pub fn day_number(text: &str) -> Option<i64> {
    let [year, month, day] = numbers(text, [4, 2, 2])?;
    if text >= "15821015" {
        let date = Date::from_calendar_date(year as i32, Month::try_from(month as u8).ok()?, day as u8).ok()?;
        return Some(FIRST_GREGORIAN_DAY + (date - FIRST_GREGORIAN).whole_days());
    }
    let month = month as usize;
    if year == 0 || day == 0 || !(1..=12).contains(&month) {
        return None;
    }
    let number = julian_day(year, month) + day - 1;
    (number < julian_day(year, month + 1)).then_some(number)
}

/// Day 0 and what lies outside the calendar give the initial date.
pub fn date_of(number: i64) -> String {
    if (1..FIRST_GREGORIAN_DAY).contains(&number) {
        let year = (4 * number + 3) / 1461 + 1;
        let month = (1..=12).rfind(|month| julian_day(year, *month) <= number).unwrap_or(1);
        return format!("{year:04}{month:02}{:02}", number - julian_day(year, month) + 1);
    }
    if !(FIRST_GREGORIAN_DAY..=LAST_DAY).contains(&number) {
        return "00000000".into();
    }
    let date = FIRST_GREGORIAN + Duration::days(number - FIRST_GREGORIAN_DAY);
    format!("{:04}{:02}{:02}", date.year(), u8::from(date.month()), date.day())
}

pub fn seconds(time: &str) -> i64 {
    numbers(time, [2, 2, 2]).map_or(0, |[hours, minutes, seconds]| hours * 3600 + minutes * 60 + seconds)
}

pub fn time_of(seconds: i64) -> String {
    let seconds = seconds.rem_euclid(SECONDS_A_DAY);
    format!("{:02}{:02}{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
