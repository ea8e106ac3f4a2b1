package gotemplate

import (
	"time"
	_ "time/tzdata" // A host without time zones must render what one with them does.
)

// dateFunctions stand in for those of sprig that read the host's clock or its time zone.
var dateFunctions = map[string]func(*run) any{
	"now":          func(r *run) any { return func() time.Time { return r.state.Now } },
	"dateInZone":   func(r *run) any { return r.dateInZone },
	"date_in_zone": func(r *run) any { return r.dateInZone },
	"date": func(r *run) any {
		return func(layout string, date any) string { return r.dateInZone(layout, date, "UTC") }
	},
	"htmlDate": func(r *run) any {
		return func(date any) string { return r.dateInZone(time.DateOnly, date, "UTC") }
	},
	"htmlDateInZone": func(r *run) any {
		return func(date any, zone string) string { return r.dateInZone(time.DateOnly, date, zone) }
	},
	"ago": func(r *run) any {
		return func(date any) string { return r.state.Now.Sub(r.timeOf(date)).Round(time.Second).String() }
	},
	"durationRound": func(r *run) any {
		return func(duration any) string {
			if since, isTime := duration.(time.Time); isTime {
				duration = int64(r.state.Now.Sub(since))
			}
			return sprigFunctions()["durationRound"].(func(any) string)(duration)
		}
	},
	"mustToDate": func(*run) any { return toDate },
	"toDate": func(*run) any {
		return func(layout, text string) time.Time {
			date, _ := toDate(layout, text)
			return date
		}
	},
}

func toDate(layout, text string) (time.Time, error) {
	return time.ParseInLocation(layout, text, time.UTC)
}

// timeOf takes what is neither a time nor a number of seconds for the present, as sprig does.
func (r *run) timeOf(date any) time.Time {
	switch typed := date.(type) {
	case time.Time:
		return typed
	case int64:
		return time.Unix(typed, 0)
	case int:
		return time.Unix(int64(typed), 0)
	default:
		return r.state.Now
	}
}

func (r *run) dateInZone(layout string, date any, zone string) string {
	location, err := time.LoadLocation(zone)
	if err != nil || location == time.Local {
		location = time.UTC
	}
	return r.timeOf(date).In(location).Format(layout)
}
