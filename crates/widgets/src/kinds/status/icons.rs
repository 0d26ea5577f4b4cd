use egui_phosphor::regular::*;

/// Material's names, where Phosphor has another.
const MATERIAL: &[(&[&str], &str)] = &[
    (&["done", "ok", "success", "task_alt", "done_all"], CHECK_CIRCLE),
    (&["error", "report", "priority_high"], WARNING_CIRCLE),
    (&["warning_amber", "report_problem", "alert"], WARNING),
    (&["cancel", "close", "dangerous", "highlight_off"], X_CIRCLE),
    (&["help"], QUESTION),
    (&["block"], PROHIBIT),
    (&["verified"], SEAL_CHECK),
    (&["verified_user", "security"], SHIELD_CHECK),
    (&["schedule", "access_time", "history", "update"], CLOCK),
    (&["pending", "hourglass_empty", "hourglass_top", "hourglass_bottom"], HOURGLASS),
    (&["sync", "autorenew", "refresh", "cached", "loop"], ARROWS_CLOCKWISE),
    (&["play_arrow"], PLAY),
    (&["cloud_done"], CLOUD_CHECK),
    (&["cloud_off"], CLOUD_SLASH),
    (&["cloud_upload"], CLOUD_ARROW_UP),
    (&["cloud_download"], CLOUD_ARROW_DOWN),
    (&["wifi"], WIFI_HIGH),
    (&["wifi_off"], WIFI_SLASH),
    (&["dns", "storage", "server"], HARD_DRIVES),
    (&["memory"], CPU),
    (&["build", "construction"], WRENCH),
    (&["settings"], GEAR),
    (&["bug_report"], BUG),
    (&["bolt", "flash_on"], LIGHTNING),
    (&["speed"], GAUGE),
    (&["science"], FLASK),
    (&["smart_toy"], ROBOT),
    (&["psychology"], BRAIN),
    (&["search"], MAGNIFYING_GLASS),
    (&["mail", "email"], ENVELOPE),
    (&["notifications"], BELL),
    (&["favorite"], HEART),
    (&["monitor_heart", "health_and_safety"], HEARTBEAT),
    (&["trending_up"], TREND_UP),
    (&["trending_down"], TREND_DOWN),
    (&["analytics", "bar_chart", "insights", "monitoring"], CHART_BAR),
    (&["description"], FILE_TEXT),
    (&["home"], HOUSE),
    (&["group", "people"], USERS),
    (&["language", "public"], GLOBE),
    (&["location_on", "place"], MAP_PIN),
    (&["visibility"], EYE),
    (&["power_settings_new"], POWER),
    (&["attach_money", "payments"], CURRENCY_DOLLAR),
];

/// By Material's name or Phosphor's.
pub fn find(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase().replace(['-', ' '], "_");
    let name = name.trim_end_matches("_outlined").trim_end_matches("_outline");
    let material = MATERIAL.iter().find(|(names, _)| names.contains(&name)).map(|(_, icon)| *icon);
    material.or_else(|| ICONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, icon)| *icon))
}
