package device

import (
	"fmt"
	"strings"
)

// A Fault is something that a work-item did which ended its launch.
type Fault struct {
	Kernel string
	Where  string // file:line
	Item   []int  // its global id
	What   string
	Read   bool // it was a stray read, which changed nothing
}

func (f *Fault) Error() string {
	id := strings.ReplaceAll(strings.Trim(fmt.Sprint(f.Item), "[]"), " ", ", ")
	if len(f.Item) > 1 {
		id = "(" + id + ")"
	}
	return fmt.Sprintf("%s: kernel %s, work-item %s: %s", f.Where, f.Kernel, id, f.What)
}

// Recover, when deferred, turns a panic into an error that says what was being done.
func Recover(err *error, doing string) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("internal error while %s: %v", doing, r)
	}
}
