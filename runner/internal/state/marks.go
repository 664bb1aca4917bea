package state

import (
	"slices"
	"time"

	"km/km/dialect"
	"km/runner/driver"
)

// Marks is what a success leaves for the next run to tell which rows were written since. It is part of the attempt's Detail.
type Marks struct {
	// Basis is a hash of the plan and the values of its variables.
	Basis string `json:"basis"`
	// Compared is when the tables were last compared in full.
	Compared time.Time `json:"compared"`
	Source   Mark      `json:"source"`
	Target   Mark      `json:"target"`
	// Rows is how many the target has to have. It is never too low.
	Rows int64 `json:"rows"`
	// Own is a transaction of km's whose rows in the target are all in step, or 0.
	Own int64 `json:"own,omitempty"`
	// Open counts the keys that were left different, and OpenPlaces lists where the target has them, as an array.
	Open       int64  `json:"open,omitempty"`
	OpenPlaces string `json:"open_places,omitempty"`
}

// Mark is that of one table.
type Mark struct {
	// Transaction is the oldest that was open on its server.
	Transaction int64 `json:"transaction"`
	// Server is a hash of when that started, and Definition one of the table's.
	Server     string `json:"server"`
	Definition string `json:"definition"`
}

// Watermark is where the next run begins. It is part of the attempt's Detail too.
type Watermark struct {
	Basis string `json:"basis"`
	Kind  string `json:"kind"`
	Value string `json:"value"`
	// RetryFirst and RetryLast, unless empty, enclose the values of the rows that were rejected.
	RetryFirst string `json:"retry_first,omitempty"`
	RetryLast  string `json:"retry_last,omitempty"`
	// Nulls counts the loaded rows that have no value, where rows are read only once.
	Nulls int64 `json:"nulls,omitempty"`
}

// kindNames are stored, and so do not change.
var kindNames = []string{
	dialect.Text: "text", dialect.Integer: "integer", dialect.Decimal: "decimal", dialect.Float: "float",
	dialect.Date: "date", dialect.Timestamp: "timestamp", dialect.TimestampTZ: "instant",
}

// NewWatermark returns nil for NULL, and for a kind of value that cannot be one.
func NewWatermark(basis string, value driver.Value) *Watermark {
	if value.Null || int(value.Kind) >= len(kindNames) || kindNames[value.Kind] == "" {
		return nil
	}
	return &Watermark{Basis: basis, Kind: kindNames[value.Kind], Value: value.Text}
}

// Bind gives one of the watermark's texts its kind. An empty one is NULL.
func (w *Watermark) Bind(text string) driver.Value {
	return driver.Value{Kind: dialect.Kind(max(slices.Index(kindNames, w.Kind), 0)), Text: text, Null: text == ""}
}
