package gotest

import (
	"fmt"
	"go/token"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// A file is a test file that lies in the folder of a protocol's package.
type file struct {
	name    string
	imports []string
	// options are the last arguments of the test's call.
	options string
	// home is the path of the protocol's package, and prefix what the file calls it.
	home, prefix string
	// exact is cleared by a value that a literal has to leave out.
	exact bool
	// usesTime is set by a duration.
	usesTime bool
}

// placeBeside makes the file an outside test if it can be, which also works from
// another folder.
func (f *file) placeBeside(protocol reflect.Type) {
	f.home = protocol.PkgPath()
	f.name, _, _ = strings.Cut(protocol.String(), ".")
	if f.home == "" {
		f.name = "main"
	} else if f.name != "main" && !strings.HasSuffix(f.name, "_test") && token.IsExported(protocol.Name()) {
		f.name, f.prefix = f.name+"_test", f.name+"."
		f.imports = append(f.imports, f.home)
	}
}

// literal writes a protocol, as far as it is made of structs of its own package,
// numbers, strings and bools.
func (f *file) literal(v reflect.Value) string {
	if v.Kind() == reflect.Pointer && v.Elem().Kind() == reflect.Struct {
		return "&" + f.literal(v.Elem())
	}
	name, _, generic := strings.Cut(v.Type().Name(), "[")
	f.exact = f.exact && !generic && name != ""
	if name == "" {
		return "nil"
	}
	if v.Kind() == reflect.Struct {
		return f.prefix + name + f.fields(v)
	}
	if constant := constantOf(v); constant != "" {
		return f.prefix + name + "(" + constant + ")"
	}
	f.exact = false
	return "*new(" + f.prefix + name + ")"
}

func (f *file) fields(v reflect.Value) string {
	var set []string
	for field, value := range v.Fields() {
		reachable := field.IsExported() || f.prefix == ""
		nameable := field.Type.PkgPath() == f.home && (token.IsExported(field.Type.Name()) || f.prefix == "")
		switch constant := constantOf(value); {
		case value.IsZero(), isDefault(field, value):
		case reachable && field.Type == reflect.TypeFor[time.Duration]():
			set = append(set, field.Name+": "+f.duration(time.Duration(value.Int())))
		case reachable && constant != "":
			set = append(set, field.Name+": "+constant)
		case reachable && nameable && value.Kind() == reflect.Struct:
			set = append(set, field.Name+": "+f.literal(value))
		default:
			f.exact = false
		}
	}
	return "{" + strings.Join(set, ", ") + "}"
}

// isDefault reports whether a field is a duration that the protocol would fill in by itself.
func isDefault(field reflect.StructField, value reflect.Value) bool {
	usual, err := time.ParseDuration(field.Tag.Get("default"))
	return err == nil && value.CanInt() && value.Int() == int64(usual)
}

// duration writes d in the largest unit that divides it.
func (f *file) duration(d time.Duration) string {
	f.usesTime = true
	name, count := "Nanosecond", int64(d)
	for _, unit := range []struct {
		name  string
		ratio int64
	}{{"Microsecond", 1000}, {"Millisecond", 1000}, {"Second", 1000}, {"Minute", 60}, {"Hour", 60}} {
		if count%unit.ratio != 0 {
			break
		}
		name, count = unit.name, count/unit.ratio
	}
	return fmt.Sprintf("%d * time.%s", count, name)
}

// constantOf is empty for a value that no untyped constant stands for.
func constantOf(v reflect.Value) string {
	switch {
	case v.Kind() == reflect.String:
		return strconv.Quote(v.String())
	case v.Kind() == reflect.Bool:
		return fmt.Sprint(v.Bool())
	case v.CanInt():
		return fmt.Sprint(v.Int())
	case v.CanUint():
		return fmt.Sprint(v.Uint())
	case v.CanFloat() && math.Abs(v.Float()) <= math.MaxFloat64:
		return fmt.Sprint(v.Float())
	}
	return ""
}
