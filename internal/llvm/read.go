package llvm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm/bitstream"
)

// IsBitcode reports whether data starts as bitcode does, or as its wrapper.
func IsBitcode(data []byte) bool {
	return bytes.HasPrefix(data, []byte(bitcodeMagic)) || bytes.HasPrefix(data, []byte(wrapperMagic))
}

// ReadBitcode is [Parse] for bitcode.
func ReadBitcode(name string, data []byte) (*ir.Module, error) {
	if len(data) > maxSource {
		return nil, fmt.Errorf("%s: the bitcode is over the limit of %d bytes", name, maxSource)
	}
	if bytes.HasPrefix(data, []byte(wrapperMagic)) && len(data) >= 16 {
		offset, size := uint64(binary.LittleEndian.Uint32(data[8:])), uint64(binary.LittleEndian.Uint32(data[12:]))
		if offset+size > uint64(len(data)) {
			return nil, fmt.Errorf("%s: the bitcode's wrapper names bytes past the end of the file", name)
		}
		data = data[offset:][:size]
	}
	data, ok := bytes.CutPrefix(data, []byte(bitcodeMagic))
	if !ok {
		return nil, fmt.Errorf("%s: this is not LLVM bitcode", name)
	}
	return withHandles(name, 8*len(data), func(k *maker) error {
		r := &reader{maker: k, in: bitstream.NewReader(data), size: len(data)}
		k.refuse = r.fail
		return r.run()
	})
}

// A reader reads bitcode. Types and constants may refer forward, so it keeps their records, and makes each when it is first used.
type reader struct {
	*maker
	in   *bitstream.Reader
	size int
	ops  []uint64 // what is left of the current record

	producer, strtab   string
	names              strings.Builder // a slab to allocate from
	sections, gcs      []string
	bundleTags, scopes []string
	lineFiles          []int // see weftFile
	kinds              map[uint64]string
	groups             map[uint64]attrGroup
	attrLists          [][]attrGroup
	symbols            []*ir.Symbol // by value number
	initialisers       []initialiser
	bodies             []*ir.Func // those still to come
	typeTable                     // see read_type.go
	valueTable                    // see read_const.go
	metadataTable                 // see read_meta.go
	functionReading               // see read_body.go
}

type initialiser struct {
	global *ir.GlobalVar
	value  uint64
}

func (r *reader) fail(format string, args ...any) {
	panic(bitstream.Error(fmt.Sprintf(format, args...)))
}

func (r *reader) run() (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case bitstream.Error:
			where := fmt.Sprint("byte ", r.in.Offset()+len(bitcodeMagic), " of the bitcode")
			if r.producer != "" {
				where += " from " + r.producer
			}
			if r.f != r.m.Data {
				where += ", in @" + r.f.Name
			}
			err = errors.New(r.m.Name + ": " + printable(where+": "+string(fault)))
		default:
			panic(fault)
		}
	}()
	r.survey()
	r.in.Rewind()
	for r.in.Next() == bitstream.Block && r.in.Code != moduleBlock {
		r.in.Skip()
	}
	r.module()
	if err := ir.Verify(r.m); err != nil {
		return errors.New(r.m.Name + ": " + printable(err.Error()))
	}
	return nil
}

// survey reads the blocks around the module. Its string table comes after it.
func (r *reader) survey() {
	modules := 0
	for r.in.Next() == bitstream.Block {
		switch r.in.Code {
		case identificationBlock:
			for r.in.Enter(); r.next(); {
				if r.in.Code == stringEntry {
					r.producer = fmt.Sprintf("%.40s", r.rest())
				} else if r.in.Code == epochEntry && r.op() != 0 {
					r.fail("its epoch is not supported")
				}
			}
		case strtabBlock:
			for r.in.Enter(); r.next(); {
				r.strtab = string(r.in.Blob)
			}
		default:
			modules += int(bit(r.in.Code == moduleBlock))
			r.in.Skip()
		}
	}
	if modules != 1 {
		r.fail("the file has %d modules, not one", modules)
	}
}

// next reads the block's next record, and reports whether there is one.
func (r *reader) next() bool {
	ok := r.in.NextRecord()
	r.ops = r.in.Ops
	return ok
}

// op takes an operand of the record.
func (r *reader) op() uint64 {
	if len(r.ops) == 0 {
		panic(errShortRecord)
	}
	op := r.ops[0]
	r.ops = r.ops[1:]
	return op
}

var errShortRecord error = bitstream.Error("a record has too few operands")

// optional takes an operand that may be left out as zero.
func (r *reader) optional() uint64 {
	if len(r.ops) == 0 {
		return 0
	}
	return r.op()
}

// bounded takes an operand of at most limit.
func (r *reader) bounded(what string, limit uint64) uint64 { return r.within(what, r.op(), limit) }

func (r *reader) within(what string, n, limit uint64) uint64 {
	if n > limit {
		r.fail("%s is over the limit of %d", what, limit)
	}
	return n
}

// text takes n operands as bytes.
func (r *reader) text(n uint64) string {
	if n > uint64(len(r.ops)) {
		panic(errShortRecord)
	}
	if r.names.Cap()-r.names.Len() < int(n) {
		r.names = strings.Builder{}
		r.names.Grow(max(int(n), min(r.size, 1<<14)))
	}
	start := r.names.Len()
	for _, c := range r.ops[:n] {
		r.names.WriteByte(byte(c))
	}
	r.ops = r.ops[n:]
	return r.names.String()[start:]
}

func (r *reader) rest() string { return r.text(uint64(len(r.ops))) }

// texts reads a block whose records are strings.
func (r *reader) texts() (list []string) {
	for r.in.Enter(); r.next(); {
		list = append(list, r.rest())
	}
	return list
}

// listed returns element i of one of the module's tables.
func listed[T any](r *reader, what string, table []T, i uint64) T {
	if i >= uint64(len(table)) {
		r.fail("%s %d is not defined", what, i)
	}
	return table[i]
}

// countedFromOne is listed for a number that counts from 1, with 0 for none.
func countedFromOne[T any](r *reader, what string, table []T, n uint64) (x T) {
	if n == 0 {
		return x
	}
	return listed(r, what, table, n-1)
}

func (r *reader) module() {
	r.kinds, r.groups, r.scopes = map[uint64]string{}, map[uint64]attrGroup{}, []string{scopes[ir.ScopeItem], ""}
	r.in.Enter()
	for entry := r.in.Next(); entry != bitstream.End; entry = r.in.Next() {
		if r.ops = r.in.Ops; entry == bitstream.Record {
			r.moduleRecord()
		} else {
			r.moduleBlock()
		}
	}
	if len(r.bodies) > 0 {
		r.fail("@%s has no body", r.bodies[0].Name)
	}
	for _, init := range r.initialisers {
		init.global.Init = r.constant(init.value)
	}
	r.forgetMetadata(0)
}

func (r *reader) moduleBlock() {
	switch r.in.Code {
	case typeBlock:
		r.typeBlock()
	case attrGroupBlock:
		for r.in.Enter(); r.next(); {
			r.attrGroup()
		}
	case attrListBlock:
		for r.in.Enter(); r.next(); {
			r.attrList()
		}
	case constantsBlock:
		r.constantsBlock()
	case metadataBlock, kindBlock:
		r.metadataBlock()
	case bundleTagBlock:
		r.bundleTags = r.texts()
	case scopeBlock:
		r.scopes = r.texts()
	case weftBlock:
		for _, file := range r.texts() {
			r.lineFiles, r.m.Files = append(r.lineFiles, len(r.m.Files)), append(r.m.Files, file)
		}
	case functionBlock:
		f := listed(r, "function body", r.bodies, 0)
		r.bodies = r.bodies[1:]
		r.body(f)
	default:
		r.in.Skip()
	}
}

func (r *reader) moduleRecord() {
	switch meta := &r.m.Meta; r.in.Code {
	case moduleVersion:
		if r.op() != 2 {
			r.fail("bitcode from before LLVM 5 is not supported")
		}
	case moduleTriple:
		r.m.Triple = r.rest()
	case moduleLayout:
		r.m.DataLayout = r.rest()
		r.allocaSpace = allocaSpace(r.m.DataLayout)
	case moduleSourceFile:
		meta.SourceFile = r.rest()
	case moduleAsm:
		meta.Asm = strings.Split(strings.TrimSuffix(r.rest(), "\n"), "\n")
	case moduleSection:
		r.sections = append(r.sections, r.rest())
	case moduleGC:
		r.gcs = append(r.gcs, r.rest())
	case moduleComdat:
		meta.Comdats = append(meta.Comdats, ir.Comdat{Name: r.tableString(r.op(), r.op()), Selection: listed(r, "selection kind", selections[1:], r.op()-1)})
	case moduleVariable:
		r.variable()
	case moduleAlias:
		g := r.m.NewGlobal(r.tableString(r.op(), r.op()), r.typ(), r.space())
		g.Alias, r.initialisers = true, append(r.initialisers, initialiser{g, r.op()})
		r.symbol(&g.Symbol, &aliasColumns, ir.OpGlobalAddr)
	case moduleFunction:
		r.function()
	case moduleIFunc:
		r.fail("'ifunc' is not supported")
	}
}

func (r *reader) tableString(offset, size uint64) string {
	if offset > uint64(len(r.strtab)) || size > uint64(len(r.strtab))-offset {
		r.fail("a name lies outside the string table")
	}
	return r.strtab[offset:][:r.expand(int(size))]
}

func (r *reader) space() ir.Space { return ir.Space(r.bounded("an address space", maxSpace)) }

// alignment decodes a logarithm plus one.
func (r *reader) alignment(n uint64) int64 {
	return ir.Access(r.within("the logarithm of an alignment", n, 33)).Align()
}

// column returns operand i of a symbol's record. Older files have fewer.
func (r *reader) column(i int) uint64 { return at(r.in.Ops, uint64(i)) * bit(i != 0) }

func (r *reader) refuseColumn(i int, what string) {
	if r.column(i) != 0 {
		r.fail("'%s' is not supported", what)
	}
}

func (r *reader) variable() {
	name, t, flags := r.tableString(r.op(), r.op()), r.typ(), r.op()
	if flags&2 == 0 {
		r.fail("a variable does not state its type")
	}
	g := r.m.NewGlobal(name, t, ir.Space(r.within("an address space", flags>>2, maxSpace)))
	if init := r.op(); init != 0 {
		r.initialisers = append(r.initialisers, initialiser{g, init - 1})
	}
	r.refuseColumn(codeModelColumn, "code_model")
	g.ReadOnly, g.Meta.ExternallyInitialized = flags&1 != 0, r.column(externallyInitializedColumn) != 0
	r.symbol(&g.Symbol, &variableColumns, ir.OpGlobalAddr)
	g.Attrs = r.site(r.column(variableColumns.attrs), nil, 0).Attrs
}

func (r *reader) function() {
	name := r.tableString(r.op(), r.op())
	sig, params := r.signature()
	r.expand(len(params))
	f := r.m.NewFunc(name, sig)
	f.CallConv = ir.CallConv(r.bounded("a calling convention", 1023))
	if isDecl := r.op() != 0; !isDecl {
		r.bodies = append(r.bodies, f)
	}
	r.refuseColumn(prologueColumn, "prologue")
	r.refuseColumn(prefixColumn, "prefix")
	r.refuseColumn(personalityColumn, "personality")
	f.Space, f.Meta.GC = ir.Space(r.within("an address space", r.column(funcSpaceColumn), maxSpace)), countedFromOne(r, "collector", r.gcs, r.column(gcColumn))
	r.symbol(&f.Symbol, &functionColumns, ir.OpFuncAddr)
	site := r.site(r.column(functionColumns.attrs), params, len(params))
	f.Attrs, f.ResultAttrs = site.Attrs, site.ResultAttrs
	for i, param := range params {
		setParam(f, i, at(site.ArgAttrs, uint64(i)), r.pointee(param))
	}
}

// symbol reads what all symbols have, and gives s the next value number.
func (r *reader) symbol(s *ir.Symbol, c *columns, address ir.Op) {
	s.Linkage, s.Align = at(linkageCodes[:], r.column(c.linkage)), r.alignment(r.column(c.align))
	s.Meta.Section = countedFromOne(r, "section", r.sections, r.column(c.section))
	s.Meta.Comdat = countedFromOne(r, "comdat", r.m.Meta.Comdats, r.column(c.comdat)).Name
	s.Meta.UnnamedAddr = at(unnamedAddrs[:], r.column(c.unnamedAddr))
	if size := r.column(c.partition + 1); size != 0 {
		s.Meta.Partition = r.tableString(r.column(c.partition), size)
	}
	impliesLocal := s.Linkage.IsLocal() || r.column(c.qualifiers[1]) != 0 && s.Linkage != ir.ExternWeak
	for i, words := range qualifierWords {
		if word := at(words, r.column(c.qualifiers[i])); word != "" && (i > 0 || !impliesLocal) {
			s.Meta.Qualifiers = strings.TrimSpace(s.Meta.Qualifiers + " " + word)
		}
	}
	if len(r.symbols) != len(r.constants) {
		r.fail("a symbol comes after a constant")
	}
	r.symbols = append(r.symbols, s)
	r.constants = append(r.constants, constant{address: address, typ: ir.Ptr(s.Space)})
}
