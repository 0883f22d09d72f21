package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"pty-mcp/internal/fault"
)

const (
	// maxNumber is where numbers saturate. Every limit is far below it, and a float64 is exact up to it.
	maxNumber = 1 << 53
	// maxUnknownNamed keeps a warning short, whatever was sent.
	maxUnknownNamed = 8
)

// decode fills the struct that args points to, and returns a warning that names any unknown arguments.
// Some clients stringify every value, so a string is read as whatever the field needs.
func (ps params) decode(raw json.RawMessage, args any) (warning string, err error) {
	given := make([]json.RawMessage, len(ps))
	var unknown []string
	if !absent(raw) {
		object := bytes.Trim(unstringified(raw), " \t\r\n")
		if !json.Valid(object) || object[0] != '{' && string(object) != "null" {
			return "", fault.New(fault.InvalidParams, "the arguments must be a JSON object")
		}
		for name, value := range members(object) {
			if i := slices.IndexFunc(ps, func(p param) bool { return p.name == name }); i >= 0 {
				given[i] = value
			} else if name != "wait_for_previous" { // Gemini CLI adds it to every tool for its own scheduler, and passes it on
				unknown = append(unknown, name)
			}
		}
	}
	target := reflect.ValueOf(args).Elem()
	for i := 0; i < len(ps) && err == nil; i++ {
		err = ps[i].decode(given[i], target)
	}
	return unknownWarning(unknown), err
}

func (p *param) decode(raw json.RawMessage, target reflect.Value) error {
	if absent(raw) {
		if givenBlank := p.blank && string(raw) == `""`; p.required && !givenBlank {
			return fault.New(fault.InvalidParams, "%s is required", p.name)
		}
		return nil
	}
	// The value stays out of the message, as it may be a password.
	if err := assign(target.FieldByIndex(p.index), raw); err != nil {
		return fault.New(fault.InvalidParams, "%s must be %v", p.name, err)
	}
	return nil
}

// assign reads valid JSON into a field of any type that propertyOf accepts. Its error says what it wanted.
func assign(field reflect.Value, raw json.RawMessage) error {
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return assign(field.Elem(), raw)
	case reflect.String:
		text, ok := scalar(raw)
		if !ok {
			return errors.New("a string")
		}
		field.SetString(text)
	case reflect.Bool:
		text, _ := scalar(raw)
		value, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			return errors.New("true or false")
		}
		field.SetBool(value)
	case reflect.Int, reflect.Int64:
		value, ok := number(raw)
		if !ok || value != math.Trunc(value) || field.OverflowInt(int64(value)) {
			return errors.New("a whole number, not negative")
		}
		field.SetInt(int64(value))
	case reflect.Float64:
		value, ok := number(raw)
		if !ok {
			return errors.New("a number, not negative")
		}
		field.SetFloat(value)
	case reflect.Struct:
		unknown, err := paramsOf(field.Type()).decode(raw, field.Addr().Interface())
		if err != nil {
			return fmt.Errorf("an object that is right (%w)", err)
		}
		if unknown != "" {
			return fmt.Errorf("an object without %s", strings.TrimPrefix(unknown, "ignored "))
		}
	default:
		if field.Kind() == reflect.Slice && field.Type() != rawObjectType {
			return assignList(field, raw)
		}
		return assignObject(field, unstringified(raw))
	}
	return nil
}

// assignList takes a lone item for a list of one.
func assignList(field reflect.Value, raw json.RawMessage) error {
	var items []json.RawMessage
	if json.Unmarshal(unstringified(raw), &items) != nil {
		items = []json.RawMessage{raw}
	}
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		if err := assign(field.Index(i), item); err != nil {
			return fmt.Errorf("a list whose item %d is %w", i+1, err)
		}
	}
	return nil
}

func assignObject(field reflect.Value, object []byte) error {
	var given map[string]json.RawMessage
	if json.Unmarshal(object, &given) != nil || given == nil {
		return errors.New("an object")
	}
	if field.Type() == rawObjectType {
		field.SetBytes(object)
		return nil
	}
	values := make(map[string]string, len(given))
	for name, member := range given {
		text, ok := scalar(member)
		if !ok {
			return errors.New("an object whose values are strings")
		}
		values[name] = text
	}
	field.Set(reflect.ValueOf(values))
	return nil
}

func absent(raw json.RawMessage) bool {
	return len(raw) == 0 || string(raw) == "null" || string(raw) == `""`
}

// members goes through valid JSON, and yields nothing unless it is an object. The values are slices of it.
// That is several times as fast as decoding it.
func members(object json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		if parsed := gjson.ParseBytes(object); parsed.IsObject() {
			parsed.ForEach(func(name, value gjson.Result) bool {
				return yield(name.Str, slices.Clip(object[value.Index:][:len(value.Raw)]))
			})
		}
	}
}

// scalar returns the text of a valid string, number or boolean.
func scalar(raw json.RawMessage) (text string, ok bool) {
	switch raw[0] {
	case '{', '[', 'n':
		return "", false
	case '"':
		if inside, closed := bytes.CutSuffix(raw[1:], []byte(`"`)); closed && bytes.IndexByte(inside, '\\') < 0 && utf8.Valid(inside) {
			return string(inside), true
		}
		var unescaped string
		err := json.Unmarshal(raw, &unescaped)
		return unescaped, err == nil
	default:
		return string(raw), true
	}
}

// number refuses negative values, which no argument has a use for.
func number(raw json.RawMessage) (float64, bool) {
	text, _ := scalar(raw)
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return min(value, maxNumber), err == nil && value >= 0 && !math.IsInf(value, 0)
}

// unstringified returns what a JSON string holds, or any other value as it is.
func unstringified(raw json.RawMessage) []byte {
	if raw[0] != '"' {
		return raw
	}
	text, _ := scalar(raw)
	return []byte(text)
}

func unknownWarning(names []string) string {
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > maxUnknownNamed {
		names = append(names[:maxUnknownNamed], "...")
	}
	for i, name := range names {
		names[i] = fmt.Sprintf("%.40s", name)
	}
	return "ignored unknown arguments: " + strings.Join(names, ", ")
}
