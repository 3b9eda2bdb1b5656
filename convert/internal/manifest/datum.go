package manifest

import "encoding/base64"

// Datum returns the value that a ConfigMap or a Secret has under key. It is
// not ok if there is none, or if it is encrypted.
func (o *Object) Datum(key string) (text string, ok bool) {
	at, isEncoded := o.DatumPath(key)
	value := o.Get(at)
	if !value.IsScalar() || o.Encrypted() {
		return "", false
	}
	if !isEncoded {
		return value.Text(), true
	}
	data, err := base64.StdEncoding.DecodeString(value.Text())
	return string(data), err == nil
}

// DatumPath returns where Datum reads, and whether base64 is used there.
func (o *Object) DatumPath(key string) (at Path, isEncoded bool) {
	if at = (Path{"stringData", key}); o.Has(at) {
		return at, false
	}
	return Path{"data", key}, o.Kind.Name == "Secret"
}
