use canvas_model::Schedule;
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

use crate::assert_says;

/// The next runs after a time in New York, where clocks went forward on 2024-03-10 and back on 2024-11-03.
fn runs(text: &str, after: &str, count: usize) -> Vec<String> {
    let (schedule, zone) = (Schedule::parse(text).unwrap(), TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap());
    let start = zone.to_timestamp(after.parse::<DateTime>().unwrap()).unwrap().as_millisecond();
    let shown =
        |time| Timestamp::from_millisecond(time).unwrap().to_zoned(zone.clone()).strftime("%d %H:%M %Z").to_string();
    std::iter::successors(Some(start), |time| schedule.next_after(*time, &zone))
        .skip(1)
        .take(count)
        .map(shown)
        .collect()
}

#[test]
fn schedules_are_read_as_people_write_them() {
    let spellings: [(&str, &[&str]); 11] = [
        ("07 12:01", &["1m", "60s", "every minute", "* * * * *"]),
        (
            "07 12:30",
            &["30m", " 30 min ", "30 Minutes", "every 30 minutes", "PT30M", "0.5h", "*/30 * * * *", "0/30 * * * *"],
        ),
        ("07 13:00", &["1h", "1H", "hourly", "every hour", "1 hr", "@hourly", "@every 1h"]),
        ("07 13:30", &["1h30m", "1h 30m", "90m", "1 hour, 30 minutes"]),
        ("08 12:00", &["1d", "24h", "daily", "every day", "1 day", "12pm"]),
        ("14 12:00", &["1w", "weekly", "7 days"]),
        (
            "08 07:00",
            &[
                "07:00",
                "7:00",
                "07:00:00",
                "7am",
                "7 AM",
                "at 7:00",
                "daily at 07:00",
                "every day at 7 am",
                "0 7 * * *",
            ],
        ),
        ("07 19:30", &["19:30", "7:30pm", "7:30 PM"]),
        ("08 00:00", &["00:00", "12am", "@daily"]),
        ("10 07:00", &["weekdays at 07:00", "every weekday at 7am", "0 7 * * MON-FRI", "0\t7  * * 1"]),
        ("01 07:00", &["0 7 1 * *"]),
    ];
    for (next, texts) in spellings {
        for text in texts {
            assert_eq!(runs(text, "2024-06-07T12:00", 1), [format!("{next} EDT")], "{text}");
        }
    }
}

#[test]
fn a_bad_schedule_is_refused_with_its_cause() {
    let cases = [
        ("", "an interval such as 30m"),
        ("30", "an interval such as 30m"),
        ("sometimes", "an interval such as 30m"),
        ("30s", "1 minute to 366 days"),
        ("-5m", "1 minute to 366 days"),
        ("400d", "1 minute to 366 days"),
        ("1M", "minutes or months"),
        ("1 month", "months differ"),
        ("25:00", "00:00 to 23:59"),
        ("13:00pm", "00:00 to 23:59"),
        ("0 7 * *", "five fields"),
        ("* * * * * *", "five fields"),
        ("61 * * * *", "61"),
        ("*/0 * * * *", "zero"),
        ("0 0 30 2 *", "no date matches"),
        ("@reboot", "not supported"),
        (&"1".repeat(300), "longer than"),
    ];
    cases.into_iter().for_each(|(text, cause)| assert_says(&Schedule::parse(text).unwrap_err().0, cause));
}

#[test]
fn a_time_of_day_comes_once_a_day_when_the_clocks_change() {
    assert_eq!(runs("07:00", "2024-03-09T06:00", 2), ["09 07:00 EST", "10 07:00 EDT"]);
    assert_eq!(runs("02:30", "2024-03-09T12:00", 2), ["10 03:00 EDT", "11 02:30 EDT"]);
    assert_eq!(runs("01:30", "2024-11-02T12:00", 2), ["03 01:30 EDT", "04 01:30 EST"]);
    assert_eq!(runs("30 1,13 * * *", "2024-11-03T00:00", 2), ["03 01:30 EDT", "03 13:30 EST"]);
    for hourly in ["1h", "30 * * * *"] {
        assert_eq!(runs(hourly, "2024-11-03T00:30", 3), ["03 01:30 EDT", "03 01:30 EST", "03 02:30 EST"]);
    }
}
