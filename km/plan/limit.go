package plan

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Limit is a count or a percentage of rows. The zero Limit is "not stated".
type Limit struct {
	Stated  bool
	Percent bool
	Amount  float64
}

// With no stated limit, a run may delete either this many rows or this share of the scope.
const (
	FreeDeletes       = 10
	FreeDeletePercent = 20
)

// UnmarshalText reads 100 or 20%.
func (l *Limit) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	digits = strings.TrimSpace(digits)
	amount, err := strconv.ParseFloat(digits, 64)
	// 1.000 may mean a thousand, so a count has no point at all.
	if err != nil || math.IsNaN(amount) || amount < 0 || percent && amount > 100 || !percent && strings.Trim(digits, "0123456789") != "" {
		return fmt.Errorf("%q is neither a count such as 1000 nor a percentage such as 2.5%%", text)
	}
	*l = Limit{Stated: true, Percent: percent, Amount: amount}
	return nil
}

func (l Limit) String() string {
	text := strconv.FormatFloat(l.Amount, 'f', -1, 64)
	if l.Percent {
		return text + "%"
	}
	return text
}

// Allows reports whether so many rows, out of total, are within the limit.
func (l Limit) Allows(rows, total int64) bool {
	if l.Percent {
		return l.Amount == 100 || float64(rows)*100 <= l.Amount*float64(total)
	}
	return !l.Stated || float64(rows) <= l.Amount
}
