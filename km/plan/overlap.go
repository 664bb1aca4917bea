package plan

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"

	"km/km/dialect"
)

// Overlap is how far before its mark a run begins to read: a time, or an amount. The zero Overlap is none.
type Overlap struct {
	Time   time.Duration
	Amount string // a decimal
}

var (
	plainAmount = regexp.MustCompile(`^\d+(\.\d+)?$`)
	wholeDays   = regexp.MustCompile(`^(\d{1,4})d`)
)

// parseDuration reads 90s, 15m, 1h30m or 7d.
func parseDuration(text string) (time.Duration, bool) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	var days time.Duration
	if match := wholeDays.FindStringSubmatch(text); match != nil {
		hours, _ := time.ParseDuration(match[1] + "h")
		days, text = 24*hours, "0s"+text[len(match[0]):]
	}
	rest, err := time.ParseDuration(text)
	return days + rest, err == nil && rest >= 0
}

// UnmarshalText reads 15m or 1000.
func (o *Overlap) UnmarshalText(text []byte) error {
	written := strings.TrimSpace(string(text))
	duration, isTime := parseDuration(written)
	switch {
	case isTime:
		*o = Overlap{Time: duration}
	case plainAmount.MatchString(written):
		*o = Overlap{Amount: written}
	default:
		return fmt.Errorf("%q is neither a time such as 90s, 15m, 2h or 1d nor a number such as 1000", text)
	}
	return nil
}

func (o Overlap) String() string {
	if o.Time > 0 {
		return o.Time.String()
	}
	return o.Amount
}

// Check fails if the overlap cannot be taken from values of a kind.
func (o Overlap) Check(kind dialect.Kind) error {
	switch {
	case o.Time > 0 && !kind.IsTime():
		return fmt.Errorf("an overlap of %s needs a watermark that is a date or a time; for a number, give a number", o)
	case o.Amount != "" && !kind.IsNumber():
		return fmt.Errorf("an overlap of %s needs a watermark that is a number; for a time, give a unit, as in 15m", o)
	}
	return nil
}

// Before returns the value that lies so far before another, in the canonical text of a kind.
func (o Overlap) Before(kind dialect.Kind, value string) string { return o.move(kind, value, -1) }

// After is the reverse of Before.
func (o Overlap) After(kind dialect.Kind, value string) string { return o.move(kind, value, 1) }

// move leaves what is no time and no number, such as infinity, as it is.
func (o Overlap) move(kind dialect.Kind, value string, direction int64) string {
	if moment, isTime := dialect.ParseTime([]byte(value)); isTime && kind.IsTime() {
		return string(dialect.AppendTime(nil, moment.Add(time.Duration(direction)*o.Time), kind))
	}
	number, isNumber := new(big.Rat).SetString(value)
	amount, _ := new(big.Rat).SetString(cmp.Or(o.Amount, "0"))
	if !isNumber || !kind.IsNumber() {
		return value
	}
	digits, _ := number.Add(number, amount.Mul(amount, big.NewRat(direction, 1))).FloatPrec()
	if kind == dialect.Integer {
		digits = 0
	}
	return number.FloatString(digits)
}
