package dialect_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"km/km/dialect"
)

// An expected result that starts with ! is part of the reason for a rejection.
func TestFit(t *testing.T) {
	for _, test := range []struct{ from, to, value, want string }{
		{"postgres numeric", "oracle NUMBER(10,2)", "1.005", "1.01"},
		{"postgres numeric", "oracle NUMBER(3,2)", "9.995", "!out of range"},
		{"postgres numeric", "oracle NUMBER(3,-2)", "-149.9", "-100"},
		{"postgres numeric", "oracle NUMBER(3,1)", "-0.04", "0"},
		{"postgres numeric", "oracle NUMBER", "1e126", "!out of range"},
		{"postgres numeric", "oracle NUMBER", "0." + strings.Repeat("1", 41), "!more digits"},
		{"postgres numeric", "oracle NUMBER", "NaN", "!not a number"},
		{"postgres numeric", "postgres numeric", "1.50", "1.50"},
		{"postgres numeric", "postgres numeric(5,2)", "Infinity", "!not a number"},
		{"postgres numeric", "sqlite NUMERIC", "9007199254740993", "9007199254740993"},
		{"postgres numeric", "sqlite NUMERIC", "12345678901234567890.12", "!more digits"},
		{"postgres numeric", "sqlite DECIMAL_TEXT", "12345678901234567890.120", "12345678901234567890.12"},
		{"postgres bigint", "postgres float8", "9007199254740993", "!more digits"},
		{"postgres float8", "postgres real", "1e-60", "!out of range"},
		{"postgres float8", "sqlite REAL", "NaN", "!not a number"},
		{"postgres text", "postgres int", " +12 ", "12"},
		{"postgres text", "postgres int", "1.5", "!not a whole number"},
		{"postgres text", "postgres smallint", "32768", "!out of range"},
		{"postgres text", "postgres numeric", "1e999999999", "!not a number"},
		{"postgres text", "postgres boolean", "Yes", "1"},
		{"postgres text", "postgres boolean", "2", "!not true or false"},
		{"postgres boolean", "sqlite TEXT", "0", "false"},
		{"postgres text", "oracle VARCHAR2(3)", "", "NULL"},
		{"postgres text", "oracle VARCHAR2(3)", "éé", "!more bytes"},
		{"postgres text", "oracle VARCHAR2(3 CHAR)", "ééé", "ééé"},
		{"postgres text", "oracle VARCHAR2(2000 CHAR)", strings.Repeat("数", 1400), "!holds 4000"},
		{"postgres text", "oracle NVARCHAR2(1)", "🙂", "!UTF-16"},
		{"postgres text", "oracle CHAR(2)", "    ", " "},
		{"postgres char(3)", "oracle VARCHAR2(3)", "   ", "NULL"},
		{"sqlite TEXT", "postgres text", "a\x00", "!zero byte"},
		{"sqlite TEXT", "postgres text", "\xff", "!UTF-8"},
		{"sqlite TEXT", "postgres jsonb", "{", "!not JSON"},
		{"sqlite TEXT", "postgres uuid", "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"sqlite TEXT", "postgres uuid", "a0eebc99", "!not a UUID"},
		{"sqlite BLOB", "oracle RAW(1)", "ab", "!more bytes"},
		{"sqlite TEXT", "postgres timestamptz", "2024-03-10T02:30+05:30", "2024-03-09 21:00:00+00:00"},
		{"sqlite TEXT", "postgres timestamptz", "2024-03-10 02:30+99:99", "!not a date"},
		{"sqlite TEXT", "postgres date", "2023-02-29", "!not a date"},
		{"sqlite TEXT", "postgres date", "2024-03-10 00:00:01", "!time of day"},
		{"sqlite TEXT", "postgres date", "5874898-01-01", "!out of range"},
		{"sqlite DATETIME", "sqlite DATETIME", "2024-03-10T02:30Z", "2024-03-10T02:30Z"},
		{"sqlite DATETIME", "sqlite DATETIME", "1700000000", "1700000000"},
		{"postgres timestamp", "oracle DATE", "2024-03-10 10:00:00.9", "2024-03-10 10:00:00"},
		{"postgres timestamp", "oracle TIMESTAMP(0)", "9999-12-31 23:59:59.9", "!out of range"},
		{"postgres timestamp", "oracle DATE", "infinity", "!not a date"},
		{"postgres numeric", "sqlite ", "7.00", "i7"},
		{"postgres numeric", "sqlite ", "7.10", "t7.10"},
		{"postgres text", "sqlite STRING", "007", "!turned into a number"},
	} {
		got, err := (&dialect.Fitter{From: typeOf(test.from), To: typeOf(test.to)}).Fit([]byte(test.value))
		if got == nil {
			got = []byte("NULL")
		}
		if reason, rejected := strings.CutPrefix(test.want, "!"); rejected != (err != nil) ||
			rejected && !strings.Contains(err.Error(), reason) || !rejected && string(got) != test.want {
			t.Errorf("%.40q from %s to %s: got %.40q, %v; want %q", test.value, test.from, test.to, got, err, test.want)
		}
	}
}

func TestFitMeasuresInTheStoredCharacterSet(t *testing.T) {
	latin1 := func(text []byte) (int, bool) {
		return len(bytes.Runes(text)), !bytes.ContainsFunc(text, func(r rune) bool { return r > 0xff })
	}
	fitter := dialect.Fitter{From: typeOf("postgres text"), To: typeOf("oracle VARCHAR2(2)"), StoredLength: latin1}
	for value, fits := range map[string]bool{"éé": true, "ééé": false, "€": false} {
		if _, err := fitter.Fit([]byte(value)); (err == nil) != fits {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestTimesAndFloatsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		moment := time.Unix(random.Int64N(2e12)-2e11, random.Int64N(1e9)>>random.IntN(40))
		text := dialect.AppendTime(nil, moment, dialect.TimestampTZ)
		if back, ok := dialect.ParseTime(text); !ok || !back.Equal(moment) {
			t.Fatalf("%v became %s and then %v", moment, text, back)
		}
		float := math.Float64frombits(random.Uint64())
		text = dialect.AppendFloat(nil, float, 64)
		if back, err := strconv.ParseFloat(string(text), 64); err != nil || back != float && !math.IsNaN(float) {
			t.Fatalf("%v became %s", float, text)
		}
	}
}

// What Fit returns is what the target stores, so fitting it again changes nothing.
func FuzzFit(f *testing.F) {
	var types []dialect.Type
	for name := range strings.SplitSeq("postgres text;postgres char(3);postgres smallint;postgres bigint;postgres numeric;postgres numeric(5,2);"+
		"postgres real;postgres float8;postgres boolean;postgres date;postgres timestamp(2);postgres timestamptz;postgres uuid;postgres json;"+
		"oracle NUMBER;oracle NUMBER(3,-2);oracle NUMBER(2,5);oracle FLOAT(10);oracle DATE;oracle CHAR(3);oracle NVARCHAR2(2);oracle RAW(2);"+
		"sqlite NUMERIC;sqlite DECIMAL_TEXT;sqlite REAL;sqlite DATETIME(0);sqlite DATE;sqlite VARCHAR(2);sqlite STRING", ";") {
		types = append(types, typeOf(name))
	}
	for _, seed := range []string{
		"", " ", "-0.0", "999.995", "1e-5", "0e-20000", "9223372036854775807.5", "NaN", "-infinity", "1999-12-31 23:59:59.995", "0000-01-01T00:00+01", "é 🙂", "[1]",
	} {
		for from := range uint8(len(types)) {
			f.Add([]byte(seed), from)
		}
	}
	f.Fuzz(func(t *testing.T, value []byte, choice uint8) {
		from, original := types[int(choice)%len(types)], bytes.Clone(value)
		for _, to := range types {
			stored, err := (&dialect.Fitter{From: from, To: to}).Fit(value)
			if !bytes.Equal(value, original) {
				t.Fatalf("%s to %s changed its input", from, to)
			}
			if err != nil || stored == nil {
				continue
			}
			again, err := (&dialect.Fitter{From: to, To: to}).Fit(stored)
			if err != nil || again == nil || !bytes.Equal(to.Comparable(again), to.Comparable(stored)) {
				t.Errorf("%q from %s to %s %s: first %.60q, then %.60q, %v", value, from, to.Dialect, to, stored, again, err)
			}
		}
	})
}
