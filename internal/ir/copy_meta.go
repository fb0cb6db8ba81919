package ir

import "slices"

// Metadata returns the node of To that stands for id. Its contents come with Finish.
func (c *Copier) Metadata(id MD) MD {
	if id == 0 {
		return 0
	}
	if c.nodes == nil {
		c.nodes = make([]MD, c.From.Meta.NumNodes())
	}
	if c.nodes[id] == 0 {
		c.nodes[id] = c.To.Meta.Add(MDNode{})
		c.pending = append(c.pending, func() {
			n := *c.From.Meta.Node(id)
			n.Value, n.Fields = c.Constant(n.Value), slices.Clone(n.Fields)
			for i := range n.Fields {
				n.Fields[i].Node = c.Metadata(n.Fields[i].Node)
			}
			*c.To.Meta.Node(c.nodes[id]) = n
		})
	}
	return c.nodes[id]
}

func (c *Copier) attachments(from Attachments) Attachments {
	return mapped(from, func(a Attachment) Attachment { return Attachment{a.Kind, c.Metadata(a.Node)} })
}

// note copies n, with value to map the values that it names.
func (c *Copier) note(n *Note, value func(Value) Value) *Note {
	switch {
	case n == nil:
		return nil
	case c.KeepMeta:
	case n.Call != nil && slices.ContainsFunc(n.Call.ArgAttrs, func(as Attrs) bool { return as.Has("align") }):
		// llvm.memcpy has no other way to state its alignment.
		return &Note{Call: &CallSite{CallConv: n.Call.CallConv, ArgAttrs: mapped(n.Call.ArgAttrs, c.attrs)}}
	case n.Unroll != 0:
		return &Note{Unroll: n.Unroll}
	default:
		return nil
	}
	to := *n
	to.Attached = c.attachments(n.Attached)
	to.Records = mapped(n.Records, func(r DebugRecord) DebugRecord {
		return DebugRecord{r.Kind, mapped(r.Args, func(a DebugArg) DebugArg {
			return DebugArg{c.Metadata(a.Node), mapped(a.Values, value), a.List}
		})}
	})
	if n.Call != nil {
		call := *n.Call
		call.Attrs, call.ResultAttrs, call.ArgAttrs = c.attrs(call.Attrs), c.attrs(call.ResultAttrs), mapped(call.ArgAttrs, c.attrs)
		call.Bundles = mapped(call.Bundles, func(b Bundle) Bundle { return Bundle{b.Tag, mapped(b.Args, value)} })
		to.Call = &call
	}
	return &to
}

func mapped[S ~[]E, E any](from S, f func(E) E) S {
	to := slices.Clone(from)
	for i, e := range to {
		to[i] = f(e)
	}
	return to
}
