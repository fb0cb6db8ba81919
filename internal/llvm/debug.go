package llvm

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
)

// This file describes the records of debug information, so that one routine reads them and one writes them.

// A class is the layout of a record. Its first operand is the header, whose lowest bit says "distinct".
type class struct {
	name    string
	code    uint64
	header  uint64 // bits that tell this layout from the older ones, which follow it in the table
	length  int    // and how many operands it has at least
	sizeBit uint64 // of the header: sizes are metadata, not numbers
	layout  string
	slots   []slot
	written int // how many of the slots LLVM 15 knows
}

// A slot is a field of a class. A layout spells one as name:form, with "=N" for a default
// that is not zero, and "!" after it if the text must have it. "|" stands before those newer than LLVM 15.
type slot struct {
	name, form string
	fallback   uint64
	required   bool
}

// The forms of slots, besides the enumerations.
const (
	nodeSlot     = ""      // its number plus one, or zero
	scopeSlot    = "scope" // its number
	stringSlot   = "s"     // as a node
	optionalSlot = "opt"   // a string, with no operand if it is absent
	numberSlot   = "n"
	signedSlot   = "int" // in two's complement
	rotatedSlot  = "rot" // with the sign in the lowest bit, and inverted if negative
	plusOneSlot  = "n+1" // or zero if it is absent
	boolSlot     = "b"
	headerSlot   = "header" // a bool in the header's second bit
	sizeSlot     = "size"   // see class.sizeBit
	boundSlot    = "bound"  // a node; a constant is a number in the text
	exprSlot     = "expr"   // a node; a number in the text is an expression that pushes it
	unusedSlot   = "_"
)

const (
	typeLayout     = "tag:tag! name:s file line:n scope "
	sizesLayout    = " size:size align:n offset:size flags:flags "
	variableLayout = "scope name:s linkageName:s file line:n type isLocal:b! isDefinition:b=1! "
	functionLayout = "scope name:s linkageName:s file line:n type "
	moduleLayout7  = "scope! name:s! configMacros:s includePath:s"
)

var classes = sync.OnceValue(func() []class {
	table := []class{
		{name: "DILocation", code: 7, layout: "line:n! column:n scope:scope! inlinedAt isImplicitCode:b | atomGroup:n atomRank:n"},
		{name: "DISubrange", code: 13, header: 4, layout: "count:bound lowerBound:bound upperBound:bound stride:bound"},
		{name: "DISubrange", code: 13, header: 2, layout: "count:bound lowerBound:rot"},
		{name: "DIEnumerator", code: mdEnumerator, layout: "value:rot! name:s! isUnsigned:header"},
		{name: "DIBasicType", code: 15, sizeBit: 2, layout: "tag:tag=36 name:s size:size align:n encoding:ate flags:flags | num_extra_inhabitants:n dataSize:n"},
		{name: "DIFile", code: 16, layout: "filename:s! directory:s! checksumkind:checksum checksum:s source:opt"},
		{name: "DIDerivedType", code: 17, sizeBit: 2, layout: typeLayout + "baseType!" + sizesLayout + "extraData dwarfAddressSpace:n+1 annotations"},
		{name: "DICompositeType", code: 18, header: 2, sizeBit: 4, layout: typeLayout + "baseType" + sizesLayout +
			"elements runtimeLang:lang vtableHolder templateParams identifier:s discriminator dataLocation associated allocated rank:bound " +
			"annotations | num_extra_inhabitants:n specification"},
		{name: "DISubroutineType", code: 19, header: 2, layout: "flags:flags types! cc:cc"},
		{name: "DICompileUnit", code: 20, layout: "language:lang! file! producer:s isOptimized:b flags:s runtimeVersion:n splitDebugFilename:s " +
			"emissionKind:emission enums retainedTypes :_ globals imports dwoId:n macros splitDebugInlining:b=1 debugInfoForProfiling:b " +
			"nameTableKind:names rangesBaseAddress:b sysroot:s sdk:s"},
		{name: "DISubprogram", code: 21, header: 6, layout: functionLayout + "scopeLine:n containingType spFlags:spflags! virtualIndex:n flags:flags " +
			"unit templateParams declaration retainedNodes thisAdjustment:int thrownTypes annotations targetFuncName:s | keyInstructions:b"},
		{name: "DISubprogram", code: 21, header: 2, layout: functionLayout + "isLocal:b isDefinition:b=1! scopeLine:n containingType virtuality:virtuality " +
			"virtualIndex:n flags:flags isOptimized:b unit templateParams declaration retainedNodes thisAdjustment:int thrownTypes"},
		{name: "DILexicalBlock", code: 22, layout: "scope! file line:n column:n"},
		{name: "DILexicalBlockFile", code: 23, layout: "scope! file discriminator:n!"},
		{name: "DINamespace", code: 24, layout: "scope! name:s exportSymbols:header"},
		{name: "DITemplateTypeParameter", code: 25, layout: "name:s type! defaulted:b"},
		{name: "DITemplateValueParameter", code: 26, length: 6, layout: "tag:tag=48 name:s type defaulted:b value!"},
		{name: "DITemplateValueParameter", code: 26, layout: "tag:tag=48 name:s type value!"},
		{name: "DIGlobalVariable", code: 27, header: 4, layout: variableLayout + "declaration templateParams align:n annotations"},
		{name: "DIGlobalVariable", code: 27, header: 2, layout: variableLayout + ":_ declaration align:n"},
		{name: "DILocalVariable", code: 28, header: 2, layout: "scope! name:s file line:n type arg:n flags:flags align:n annotations"},
		{name: "DIExpression", code: mdExpression, header: 6},
		{name: "DIImportedEntity", code: 31, layout: "tag:tag! scope! entity line:n name:s file elements"},
		{name: "DIModule", code: 32, length: 8, layout: "file " + moduleLayout7 + " apinotes:s line:n isDecl:b"},
		{name: "DIModule", code: 32, layout: moduleLayout7},
		{name: "DIMacro", code: 33, layout: "type:macro! line:n name:s! value:s"},
		{name: "DIMacroFile", code: 34, layout: "type:macro=3 line:n file! nodes"},
		{name: "DIGlobalVariableExpression", code: 37, layout: "var! expr!"},
		{name: "DILabel", code: 40, layout: "scope! name:s! file! line:n! | column:n isArtificial:header"},
		{name: "DIStringType", code: 41, length: 9, sizeBit: 2,
			layout: "tag:tag=18 name:s stringLength stringLengthExpression stringLocationExpression size:size align:n encoding:ate"},
		{name: "DIStringType", code: 41, layout: "tag:tag=18 name:s stringLength stringLengthExpression size:n align:n encoding:ate"},
		{name: "DICommonBlock", code: 44, layout: "scope! declaration name:s file line:n"},
		{name: "DIGenericSubrange", code: 45, layout: "count:expr lowerBound:expr upperBound:expr stride:expr"},
		{name: "DIAssignID", code: 47},
	}
	for i := range table {
		c := &table[i]
		old, _, _ := strings.Cut(c.layout, "|")
		c.written = len(strings.Fields(old))
		for word := range strings.FieldsSeq(strings.Replace(c.layout, "|", "", 1)) {
			var s slot
			word, s.required = strings.CutSuffix(word, "!")
			word, fallback, _ := strings.Cut(word, "=")
			s.fallback, _ = strconv.ParseUint(fallback, 10, 64) // 0 if there is none
			s.name, s.form, _ = strings.Cut(word, ":")
			c.slots = append(c.slots, s)
		}
	}
	return table
})

// An enumeration names the numbers of a slot.
type enumeration struct {
	names   map[uint64]string
	numbers map[string]uint64
	masks   []uint64 // of a set of flags: those of its fields that have several bits
}

// newEnumeration reads a list of names that count up, from a hexadecimal number where one stands. "-" leaves one out.
// Flags, which have masks, double from 4 on.
func newEnumeration(prefix, list string, masks ...uint64) *enumeration {
	e := &enumeration{map[uint64]string{}, map[string]uint64{}, masks}
	var n uint64
	for word := range strings.FieldsSeq(list) {
		if strings.HasPrefix(word, "0x") {
			n, _ = strconv.ParseUint(word, 0, 64) // the lists are below
			continue
		}
		if word != "-" {
			e.names[n], e.numbers[prefix+word] = prefix+word, n
		}
		if masks != nil && n >= 4 {
			n *= 2
		} else {
			n++
		}
	}
	return e
}

func counted(prefix string) (list string) {
	for i := range 32 {
		list += fmt.Sprint(" ", prefix, i)
	}
	return list
}

var enumerations = sync.OnceValue(func() map[string]*enumeration {
	return map[string]*enumeration{
		"tag": newEnumeration("DW_TAG_", `null array_type class_type entry_point enumeration_type formal_parameter - - imported_declaration -
			label lexical_block - member - pointer_type reference_type compile_unit string_type structure_type - subroutine_type typedef
			union_type unspecified_parameters variant common_block common_inclusion inheritance inlined_subroutine module ptr_to_member_type
			set_type subrange_type with_stmt access_declaration base_type catch_block const_type constant enumerator file_type friend namelist
			namelist_item packed_type subprogram template_type_parameter template_value_parameter thrown_type try_block variant_part variable
			volatile_type dwarf_procedure restrict_type interface_type namespace imported_module unspecified_type partial_unit imported_unit -
			condition shared_type type_unit rvalue_reference_type template_alias coarray_type generic_subrange dynamic_type atomic_type
			call_site call_site_parameter skeleton_unit immutable_type 0x4106 GNU_template_template_param GNU_template_parameter_pack
			GNU_formal_parameter_pack`),
		"lang": newEnumeration("DW_LANG_", `- C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95
			PLI ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust C11 Swift Julia Dylan
			C_plus_plus_14 Fortran03 Fortran08 RenderScript BLISS Kotlin Zig Crystal - C_plus_plus_17 C_plus_plus_20 C17 Fortran18 Ada2005
			Ada2012 HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL 0x8001 Mips_Assembler`),
		"ate": newEnumeration("DW_ATE_", `- address boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float
			packed_decimal numeric_string edited signed_fixed unsigned_fixed decimal_float UTF UCS ASCII`),
		"cc": newEnumeration("DW_CC_", `- normal program nocall pass_by_reference pass_by_value 0xc0 LLVM_vectorcall LLVM_Win64 LLVM_X86_64SysV
			LLVM_AAPCS LLVM_AAPCS_VFP LLVM_IntelOclBicc LLVM_SpirFunction LLVM_DeviceKernel LLVM_Swift LLVM_PreserveMost LLVM_PreserveAll
			LLVM_X86RegCall`),
		"op": newEnumeration("DW_OP_", `0x6 deref 0x10 constu consts dup drop over pick swap rot xderef abs and div minus mod mul neg not or plus
			plus_uconst shl shr shra xor bra eq ge gt le lt ne skip`+counted("lit")+counted("reg")+counted("breg")+` regx fbreg bregx piece
			deref_size xderef_size nop push_object_address 0x9d bit_piece implicit_value stack_value 0x1000 LLVM_fragment LLVM_convert
			LLVM_tag_offset LLVM_entry_value LLVM_implicit_pointer LLVM_arg LLVM_extract_bits_sext LLVM_extract_bits_zext`),
		"virtuality": newEnumeration("DW_VIRTUALITY_", "none virtual pure_virtual"),
		"macro":      newEnumeration("DW_MACINFO_", "- define undef start_file end_file"),
		"checksum":   newEnumeration("CSK_", "- MD5 SHA1 SHA256"),
		"emission":   newEnumeration("", "NoDebug FullDebug LineTablesOnly DebugDirectivesOnly"),
		"names":      newEnumeration("", "Default GNU None Apple"),
		"flags": newEnumeration("DIFlag", `Zero Private Protected Public FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped
			ObjcClassComplete ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols SingleInheritance
			MultipleInheritance IntroducedVirtual BitField NoReturn - TypePassByValue TypePassByReference EnumClass Thunk NonTrivial BigEndian
			LittleEndian AllCallsDescribed NameIsSimplified 0x30000 VirtualInheritance 0x24 IndirectVirtualBase`, 3, 3<<16),
		"spflags": newEnumeration("DISPFlag", `Zero Virtual PureVirtual - LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram
			Deleted - ObjCDirect`, 3),
	}
})

// spell returns the name of n, or of its flags, with a number for what has none.
func (e *enumeration) spell(n uint64) string {
	if name, ok := e.names[n]; ok && (n != 0 || e.masks == nil) { // LLVM does not read the names of no flags
		return name
	}
	var parts []string
	take := func(mask uint64) {
		if name, ok := e.names[n&mask]; ok && n&mask != 0 {
			parts, n = append(parts, name), n&^mask
		}
	}
	for i := 0; e.masks != nil && i < 32; i++ {
		for _, mask := range e.masks {
			if mask&-mask == 1<<i {
				take(mask)
			}
		}
		take(1 << i)
	}
	if n != 0 || parts == nil {
		parts = append(parts, strconv.FormatUint(n, 10))
	}
	return strings.Join(parts, " | ")
}

// wordValue returns the number of a word of the text: a number, a bool, or names of any enumerations joined by "|".
func wordValue(text string) (n uint64, ok bool) {
	for word := range strings.SplitSeq(text, "|") {
		part, ok := partValue(strings.TrimSpace(word))
		if !ok {
			return 0, false
		}
		n |= part
	}
	return n, true
}

func partValue(word string) (uint64, bool) {
	switch {
	case word == "true" || word == "false":
		return bit(word == "true"), true
	case isNumeral(word):
		n, err := strconv.ParseUint(word, 10, 64)
		return n, err == nil
	case strings.HasPrefix(word, "-"):
		n, err := strconv.ParseInt(word, 10, 64)
		return uint64(n), err == nil
	}
	for _, e := range enumerations() {
		if n, ok := e.numbers[word]; ok {
			return n, true
		}
	}
	return 0, false
}

// operandCount returns how many numbers follow an operation of a DIExpression.
func operandCount(op string) int {
	switch op = strings.TrimPrefix(op, "DW_OP_"); op {
	case "LLVM_fragment", "LLVM_convert", "LLVM_extract_bits_sext", "LLVM_extract_bits_zext", "bregx":
		return 2
	case "constu", "consts", "plus_uconst", "deref_size", "regx", "LLVM_tag_offset", "LLVM_entry_value", "LLVM_arg":
		return 1
	}
	return int(bit(strings.HasPrefix(op, "breg")))
}
