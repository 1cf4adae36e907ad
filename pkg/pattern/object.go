package pattern

import (
	"fmt"
	"strings"
	"unicode"
)

// Object names an object as kubectl's KIND/NAME does.
type Object struct{ Kind, Name string }

func (o Object) String() string { return o.Kind + "/" + o.Name }

// ParseObject reads KIND/NAME. It ignores space around either part, and a slash at the end.
func ParseObject(typed string) (Object, error) {
	kind, name, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(typed), "/"), "/")
	object := Object{strings.TrimSpace(kind), strings.TrimSpace(name)}
	switch {
	case object.Kind == "" || object.Name == "" || strings.ContainsFunc(object.Kind, unicode.IsSpace):
		return Object{}, fmt.Errorf("%q is not KIND/NAME: write it as in deployment/web or pvc/data", typed)
	case strings.Contains(object.Name, "/"):
		return Object{}, fmt.Errorf("%q is not KIND/NAME: give one object in each entry, and its namespace in includedNamespaces", typed)
	case !IsLiteral(object.String()):
		return Object{}, fmt.Errorf("%q is a pattern: name each object, or pick several with includedKinds or labelSelector", typed)
	}
	return object, nil
}
