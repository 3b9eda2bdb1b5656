package generators

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// checkJSON says where s stops being JSON.
func checkJSON(s string) error {
	var syntax *json.SyntaxError
	if err := json.Unmarshal([]byte(s), new(json.RawMessage)); !errors.As(err, &syntax) {
		return err
	}
	end := min(int(syntax.Offset), len(s))
	near := strings.Join(strings.Fields(strings.ToValidUTF8(s[max(end-24, 0):end], "")), " ")
	return fmt.Errorf("broken JSON at `%s`: %w", near, syntax)
}

type jsonMember struct {
	name  string
	value json.RawMessage
}

// jsonMembers returns the members of a valid JSON object as written. Decoding
// into a map or struct would hide duplicates and names in the wrong case.
func jsonMembers(object []byte) (members []jsonMember) {
	d := json.NewDecoder(bytes.NewReader(object))
	for _, err := d.Token(); err == nil && d.More(); {
		var m jsonMember
		token, _ := d.Token()
		m.name, _ = token.(string)
		err = d.Decode(&m.value)
		members = append(members, m)
	}
	return members
}

// text returns a string member's value. Null is "", as it is to the API server.
func (m jsonMember) text() (s string, err error) {
	if json.Unmarshal(m.value, &s) != nil {
		return "", fmt.Errorf("the value of %q is %s, which is not a string in double quotes", m.name, m.value)
	}
	return s, nil
}
