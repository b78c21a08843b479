//! Values that suit a property's name.

use std::ops::RangeInclusive;

/// What a string under some name looks like.
pub(super) enum Text {
    Format(&'static str),
    OneOf(&'static [&'static str]),
    /// Capitalized words.
    Name,
    Sentence,
    Identifier,
}

/// The last word of a name says most: `billing_city`, `createdAt`.
pub(super) fn last_word(name: &str) -> String {
    let last_part = name.rsplit(['_', '-', ' ', '.']).next().unwrap_or(name);
    let has_lower_case = last_part.contains(char::is_lowercase);
    let start = last_part
        .rfind(char::is_uppercase)
        .filter(|_| has_lower_case);
    last_part[start.unwrap_or(0)..].to_lowercase()
}

pub(super) fn text_for(word: &str) -> Option<Text> {
    Some(match word {
        "email" | "emails" | "mail" => Text::Format("email"),
        "url" | "urls" | "uri" | "link" | "website" | "homepage" => Text::Format("uri"),
        "date" | "day" | "birthday" | "deadline" => Text::Format("date"),
        "at" | "timestamp" | "datetime" => Text::Format("date-time"),
        "host" | "hostname" | "domain" => Text::Format("hostname"),
        "uuid" | "guid" => Text::Format("uuid"),
        "city" | "location" | "destination" | "origin" => {
            Text::OneOf(&["Oslo", "Lisbon", "Nairobi", "Osaka", "Quito"])
        }
        "country" => Text::OneOf(&["Norway", "Portugal", "Kenya", "Japan", "Ecuador"]),
        "address" | "street" => Text::OneOf(&["12 Harbor Road", "4 Cedar Lane", "81 Grove Street"]),
        "currency" => Text::OneOf(&["EUR", "USD", "JPY"]),
        "language" | "lang" | "locale" => Text::OneOf(&["en", "de", "ja"]),
        "timezone" => Text::OneOf(&["UTC", "Europe/Oslo", "Asia/Tokyo"]),
        "color" | "colour" => Text::OneOf(&["red", "green", "blue"]),
        // These numbers are set aside for fiction.
        "phone" | "telephone" => Text::OneOf(&["+1 202 555 0143", "+1 202 555 0178"]),
        "path" | "file" | "filename" => Text::OneOf(&["notes.txt", "docs/plan.md"]),
        "name" | "title" | "author" | "subject" | "company" => Text::Name,
        "description" | "summary" | "text" | "message" | "comment" | "note" | "reason" | "body"
        | "content" | "answer" => Text::Sentence,
        "id" | "ids" => Text::Identifier,
        _ => return None,
    })
}

pub(super) fn range_for(word: &str) -> Option<RangeInclusive<f64>> {
    Some(match word {
        "age" => 18.0..=80.0,
        "year" => 1990.0..=2026.0,
        "month" | "hour" => 1.0..=12.0,
        "day" => 1.0..=28.0,
        "count" | "quantity" | "limit" | "page" | "days" | "rating" | "priority" => 1.0..=5.0,
        "latitude" | "lat" | "longitude" | "lon" | "lng" => 10.0..=60.0,
        "confidence" | "probability" | "score" => 0.0..=1.0,
        _ => return None,
    })
}
