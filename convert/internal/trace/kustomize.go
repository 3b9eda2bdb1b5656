package trace

import (
	"fmt"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// kustomize keeps its OpenAPI schema and its limits in globals. Calls with the
// built-in schema only read them, and so can run side by side.
var schemaLock sync.RWMutex

// loadSchema makes that true: kustomize reads its schema on first use, while
// other calls may be looking into it. Call it with the lock held.
var loadSchema = newSchemaLoader()

func newSchemaLoader() func() { return sync.OnceFunc(func() { openapi.Schema() }) }

// maxCopied is how many bytes the "copy" operations of one JSON patch may add.
// Each can double the object, as an alias can.
const maxCopied = 128 << 10

var copyLimit = Override{Set: func() (restore func()) {
	old := jsonpatch.AccumulatedCopySizeLimit
	jsonpatch.AccumulatedCopySizeLimit = maxCopied
	return func() { jsonpatch.AccumulatedCopySizeLimit = old }
}}

// An Override changes a global for as long as any goroutine holds it.
type Override struct {
	Set func() (restore func())

	mutex   sync.Mutex
	holders int
	restore func()
}

// Hold returns what ends the hold.
func (o *Override) Hold() (release func()) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.holders++; o.holders == 1 {
		o.restore = o.Set()
	}
	return func() {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		if o.holders--; o.holders == 0 {
			o.restore()
		}
	}
}

// WithKustomize runs code of kustomize, which panics on some malformed input.
// With ownSchema it runs alone, and the schema that it sets ends with it. Run must not call this again.
func WithKustomize(ownSchema bool, run func() error) (err error) {
	if ownSchema {
		schemaLock.Lock()
		defer schemaLock.Unlock()
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
		loadSchema = newSchemaLoader()
	} else {
		schemaLock.RLock()
		defer schemaLock.RUnlock()
		loadSchema()
	}
	defer copyLimit.Hold()()
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("kustomize gave up: %v", p)
		}
	}()
	return run()
}
