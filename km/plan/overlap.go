package plan

import (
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

// ParseDuration reads 90s, 15m, 1h30m or 7d.
func ParseDuration(text string) (time.Duration, bool) {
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
	duration, isTime := ParseDuration(written)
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

// Before returns the value that lies so far before another. Both are canonical text.
func (o Overlap) Before(kind dialect.Kind, value string) (string, error) {
	if err := o.Check(kind); err != nil {
		return "", err
	}
	if moment, ok := dialect.ParseTime([]byte(value)); ok && o.Time > 0 {
		return string(dialect.AppendTime(nil, moment.Add(-o.Time), kind)), nil
	}
	number, isNumber := new(big.Rat).SetString(value)
	amount, hasAmount := new(big.Rat).SetString(o.Amount)
	if !isNumber || !hasAmount { // no overlap, or an infinite value
		return value, nil
	}
	digits, _ := number.Sub(number, amount).FloatPrec()
	if kind == dialect.Integer {
		digits = 0
	}
	return number.FloatString(digits), nil
}
