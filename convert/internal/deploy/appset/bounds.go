package appset

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

// A Go template is a program, and these run in berth's own process. So their
// steps are counted, and all that they make is measured.

const (
	maxSteps = 10_000
	maxSize  = 1 << 20 // of a value, in bytes and members
)

var errTooMuch = errors.New("a Go template does not end, or makes too much")

type boundedText struct {
	strings.Builder
	writes int
}

func (b *boundedText) Write(text []byte) (int, error) {
	if b.writes++; b.writes > maxSteps || b.Len()+len(text) > maxSize {
		return 0, errTooMuch
	}
	return b.Builder.Write(text)
}

// countSteps has each round of a loop, and each call of a template, write an empty text.
func countSteps(t *template.Template) {
	var count func(list *parse.ListNode)
	count = func(list *parse.ListNode) {
		if list == nil {
			return
		}
		for _, node := range list.Nodes {
			var branch parse.BranchNode
			switch n := node.(type) {
			case *parse.RangeNode:
				branch = n.BranchNode
			case *parse.IfNode:
				branch = n.BranchNode
			case *parse.WithNode:
				branch = n.BranchNode
			}
			count(branch.List)
			count(branch.ElseList)
		}
		list.Nodes = slices.Insert(list.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText}))
	}
	for _, defined := range t.Templates() {
		count(defined.Root)
	}
}

// multipliers make as much as their numbers say.
var multipliers = []string{"until", "untilStep", "seq", "repeat", "indent", "nindent"}

// bounded returns function with a check of its result. A template turns the panic into an error.
func bounded(name string, function any) any {
	f := reflect.ValueOf(function)
	call := f.Call
	if f.Type().IsVariadic() {
		call = f.CallSlice
	}
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		if slices.Contains(multipliers, name) && slices.ContainsFunc(args, isLargeNumber) {
			panic(errTooMuch)
		}
		results := call(args)
		if left(results[0], maxSize, 0) < 0 {
			panic(errTooMuch)
		}
		return results
	}).Interface()
}

func isLargeNumber(v reflect.Value) bool {
	if numbers, ok := v.Interface().([]int); ok {
		return slices.ContainsFunc(numbers, func(n int) bool { return isLargeNumber(reflect.ValueOf(n)) })
	}
	return v.CanInt() && (v.Int() > 1000 || v.Int() < -1000)
}

// left returns what remains of budget after v. Nothing does if v holds itself.
func left(v reflect.Value, budget, depth int) int {
	if budget < 0 || depth > 200 {
		return -1
	}
	switch v.Kind() {
	case reflect.String:
		return budget - v.Len()
	case reflect.Interface:
		return left(v.Elem(), budget, depth)
	case reflect.Map, reflect.Slice:
		for _, member := range v.Seq2() {
			budget = left(member, budget-1, depth+1)
		}
	}
	return budget
}
