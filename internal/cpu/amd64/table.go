package amd64

// A row describes an instruction in two widths: for lanes or operands of 32 bits, and of 64.
type row struct {
	// The mnemonics of the two, then those under EVEX if they differ.
	names string

	// The prefix, the map (none, 0f, 38 or 3a) and the opcode, a byte each; 0 if there is no such form.
	narrow, wide uint32

	// What the reg, vvvv and r/m fields hold: a general (r), vector (v) or mask (k) register,
	// a digit that extends the opcode, memory alone (m), or memory with a vector of indices (x).
	fields string

	traits trait
}

type trait uint64

const (
	// The encodings that it has.
	legacy trait = 1 << iota
	vex
	evex
	wideEVEX // the wide form has only EVEX
	memEVEX  // only EVEX takes memory
	sized64  // the W bit marks the wide form; under EVEX it always does
	byteRegs
	locked
	conditional // a condition is added to the opcode

	// The vector lengths that it has, if not all.
	short // 128 bits
	long  // 256 bits
	over128
	over256

	imm8
	imm16
	imm32
	immShort // 32 bits, or 8 with another opcode

	// The size of a memory operand, if not the vector length.
	mem1
	mem2
	mem4
	mem8
	mem16
	memLane
	memHalf
	memQuarter
	noMemory

	reversed    // r/m is the destination
	broadcasts  // under EVEX, a memory operand may be one lane for all
	maskable    // a select of the result can become its mask
	commutes    // its two sources can change places
	compares    // they can if the condition, an ir.Pred in imm, changes too
	tests       // its only result is the flags
	readsResult // some processors wait for the old value of the destination
	loads       // with a memory operand, it is a plain load
	effect      // it must run even if nothing uses it

	general  = legacy | sized64 | memLane
	bmi      = vex | short | sized64 | memLane
	avx      = vex | evex
	scalar   = avx | short | memLane
	lanewise = avx | broadcasts | maskable
	stores   = reversed | effect
)

func (o op) has(t trait) bool { return table[o].traits&t != 0 }

// memoryBytes returns the size of o's memory operand, when that is not broadcast.
func (o op) memoryBytes(s shape) int {
	switch table[o].traits & (noMemory - mem1) {
	case mem1:
		return 1
	case mem2:
		return 2
	case mem4:
		return 4
	case mem8:
		return 8
	case mem16:
		return 16
	case memLane:
		return s.laneBytes()
	case memHalf:
		return int(s.length) / 2
	case memQuarter:
		return int(s.length) / 4
	}
	return int(s.length)
}

var table = [256]row{
	sum:    {traits: memLane},
	splat:  {traits: memLane},
	cas:    {traits: effect},
	fence:  {traits: effect},
	jump:   {traits: effect},
	branch: {traits: effect | conditional},
	ret:    {traits: effect},

	// General registers.
	add:        {"add", 0x03, 0x03, "r-r", general | commutes},
	sub:        {"sub", 0x2b, 0x2b, "r-r", general},
	and:        {"and", 0x23, 0x23, "r-r", general | commutes},
	or:         {"or", 0x0b, 0x0b, "r-r", general | commutes},
	xor:        {"xor", 0x33, 0x33, "r-r", general | commutes},
	imul:       {"imul", 0x0faf, 0x0faf, "r-r", general | commutes},
	cmp:        {"cmp", 0x3b, 0x3b, "r-r", general | tests},
	cmpMem:     {"cmp", 0x39, 0x39, "r-r", general | tests | reversed},
	test:       {"test", 0x85, 0x85, "r-r", general | tests | commutes},
	addImm:     {"add", 0x81, 0x81, "0-r", general | immShort},
	orImm:      {"or", 0x81, 0x81, "1-r", general | immShort},
	andImm:     {"and", 0x81, 0x81, "4-r", general | immShort},
	subImm:     {"sub", 0x81, 0x81, "5-r", general | immShort},
	xorImm:     {"xor", 0x81, 0x81, "6-r", general | immShort},
	cmpImm:     {"cmp", 0x81, 0x81, "7-r", general | immShort | tests},
	testImm:    {"test", 0xf7, 0xf7, "0-r", general | imm32 | tests},
	imulImm:    {"imul", 0x69, 0x69, "r-r", general | immShort},
	shlImm:     {"shl", 0xc1, 0xc1, "4-r", general | imm8},
	shrImm:     {"shr", 0xc1, 0xc1, "5-r", general | imm8},
	sarImm:     {"sar", 0xc1, 0xc1, "7-r", general | imm8},
	not:        {"not", 0xf7, 0xf7, "2-r", general},
	neg:        {"neg", 0xf7, 0xf7, "3-r", general},
	mulWide:    {"mul", 0xf7, 0xf7, "4-r", general},
	imulWide:   {"imul", 0xf7, 0xf7, "5-r", general},
	div:        {"div", 0xf7, 0xf7, "6-r", general},
	idiv:       {"idiv", 0xf7, 0xf7, "7-r", general},
	popcnt:     {"popcnt", 0xf30fb8, 0xf30fb8, "r-r", general | readsResult},
	lzcnt:      {"lzcnt", 0xf30fbd, 0xf30fbd, "r-r", general | readsResult},
	tzcnt:      {"tzcnt", 0xf30fbc, 0xf30fbc, "r-r", general | readsResult},
	andn:       {"andn", 0x38f2, 0x38f2, "rrr", bmi},
	blsr:       {"blsr", 0x38f3, 0x38f3, "1rr", bmi},
	shlx:       {"shlx", 0x6638f7, 0x6638f7, "rrr", bmi},
	shrx:       {"shrx", 0xf238f7, 0xf238f7, "rrr", bmi},
	sarx:       {"sarx", 0xf338f7, 0xf338f7, "rrr", bmi},
	rorx:       {"rorx", 0xf23af0, 0xf23af0, "r-r", bmi | imm8},
	cmov:       {"cmovo", 0x0f40, 0x0f40, "r-r", general | conditional},
	set:        {"seto", 0x0f90, 0, "0-r", legacy | mem1 | byteRegs | conditional},
	lea:        {"lea", 0x8d, 0x8d, "r-m", general},
	mov:        {"mov", 0x8b, 0x8b, "r-r", general | loads},
	movzx8:     {"movzx", 0x0fb6, 0x0fb6, "r-r", legacy | sized64 | mem1 | byteRegs | loads},
	movzx16:    {"movzx", 0x0fb7, 0x0fb7, "r-r", legacy | sized64 | mem2 | loads},
	movsx8:     {"movsx", 0x0fbe, 0x0fbe, "r-r", legacy | sized64 | mem1 | byteRegs},
	movsx16:    {"movsx", 0x0fbf, 0x0fbf, "r-r", legacy | sized64 | mem2},
	movsxd:     {"movsxd", 0, 0x63, "r-r", legacy | sized64 | mem4},
	store:      {"mov", 0x89, 0x89, "r-m", general | stores},
	store8:     {"mov", 0x88, 0, "r-m", legacy | mem1 | byteRegs | stores},
	store16:    {"mov", 0x660089, 0, "r-m", legacy | mem2 | stores},
	storeImm:   {"mov", 0xc7, 0xc7, "0-r", general | imm32 | effect},
	storeImm8:  {"mov", 0xc6, 0, "0-m", legacy | mem1 | imm8 | effect},
	storeImm16: {"mov", 0x6600c7, 0, "0-m", legacy | mem2 | imm16 | effect},
	xchg:       {"xchg", 0x87, 0x87, "r-m", general | stores},
	xadd:       {"xadd", 0x0fc1, 0x0fc1, "r-m", general | stores | locked},
	cmpxchg:    {"cmpxchg", 0x0fb1, 0x0fb1, "r-m", general | stores | locked},
	lockAnd:    {"and", 0x21, 0x21, "r-m", general | stores | locked},
	lockOr:     {"or", 0x09, 0x09, "r-m", general | stores | locked},
	lockXor:    {"xor", 0x31, 0x31, "r-m", general | stores | locked},
	prefetch:   {"prefetcht0", 0x0f18, 0, "1-m", legacy | mem1 | effect},

	// Masks, of 16 lanes or of 8.
	kand:      {"kandw kandb", 0x0f41, 0x660f41, "kkk", vex | long | noMemory | commutes},
	kandn:     {"kandnw kandnb", 0x0f42, 0x660f42, "kkk", vex | long | noMemory},
	kor:       {"korw korb", 0x0f45, 0x660f45, "kkk", vex | long | noMemory | commutes},
	kxnor:     {"kxnorw kxnorb", 0x0f46, 0x660f46, "kkk", vex | long | noMemory | commutes},
	kxor:      {"kxorw kxorb", 0x0f47, 0x660f47, "kkk", vex | long | noMemory | commutes},
	kunpck:    {"kunpckbw", 0x660f4b, 0, "kkk", vex | long | noMemory},
	knot:      {"knotw knotb", 0x0f44, 0x660f44, "k-k", vex | short | noMemory},
	kshiftr:   {"kshiftrw", 0, 0x663a30, "k-k", vex | short | sized64 | noMemory | imm8},
	kortest:   {"kortestw kortestb", 0x0f98, 0x660f98, "k-k", vex | short | noMemory | tests},
	kmov:      {"kmovw kmovb", 0x0f90, 0x660f90, "k-k", vex | short | mem2},
	kstore:    {"kmovw", 0x0f91, 0, "k-m", vex | short | mem2 | stores},
	kmovIn:    {"kmovw kmovb", 0x0f92, 0x660f92, "k-r", vex | short | noMemory},
	kmovOut:   {"kmovw", 0x0f93, 0, "r-k", vex | short | noMemory},
	vpmovm2:   {"vpmovm2d vpmovm2q", 0xf33838, 0xf33838, "v-k", evex | noMemory},
	vpcmp:     {"vpcmpd vpcmpq", 0x663a1f, 0x663a1f, "kvv", evex | broadcasts | imm8 | compares},
	vpcmpu:    {"vpcmpud vpcmpuq", 0x663a1e, 0x663a1e, "kvv", evex | broadcasts | imm8 | compares},
	vptestm:   {"vptestmd vptestmq", 0x663827, 0x663827, "kvv", evex | broadcasts | commutes},
	vptestnm:  {"vptestnmd vptestnmq", 0xf33827, 0xf33827, "kvv", evex | broadcasts | commutes},
	vcmpMask:  {"vcmpps vcmppd", 0x0fc2, 0x660fc2, "kvv", evex | broadcasts | imm8 | compares},
	vcmpsMask: {"vcmpss vcmpsd", 0xf30fc2, 0xf20fc2, "kvv", evex | short | memLane | imm8 | compares},
	vpblendm:  {"vpblendmd vpblendmq", 0x663864, 0x663864, "vvv", evex | broadcasts},

	// Masks in vector registers.
	vpcmpeq:    {"vpcmpeqd vpcmpeqq", 0x660f76, 0x663829, "vvv", vex | commutes},
	vpcmpgt:    {"vpcmpgtd vpcmpgtq", 0x660f66, 0x663837, "vvv", vex},
	vcmp:       {"vcmpps vcmppd", 0x0fc2, 0x660fc2, "vvv", vex | imm8 | compares},
	vcmps:      {"vcmpss vcmpsd", 0xf30fc2, 0xf20fc2, "vvv", vex | short | memLane | imm8 | compares},
	vblendv:    {"vblendvps vblendvpd", 0x663a4a, 0x663a4b, "vvv", vex | imm8},
	vtest:      {"vtestps vtestpd", 0x66380e, 0x66380f, "v-v", vex | tests},
	vmovmsk:    {"vmovmskps vmovmskpd", 0x0f50, 0x660f50, "r-v", vex | noMemory},
	vmaskmov:   {"vmaskmovps vmaskmovpd", 0x66382c, 0x66382d, "vvm", vex},
	vmaskstore: {"vmaskmovps vmaskmovpd", 0x66382e, 0x66382f, "vvm", vex | stores},
	vgatherd2:  {"vgatherdps vgatherdpd", 0x663892, 0x663892, "vvx", vex | sized64 | memLane},
	vgatherq2:  {"vgatherqps vgatherqpd", 0x663893, 0x663893, "vvx", vex | sized64 | memLane},

	// Moves.
	vmov:         {"vmovups vmovupd", 0x0f10, 0x660f10, "v-v", avx | loads},
	vstore:       {"vmovups vmovupd", 0x0f11, 0x660f11, "v-m", avx | stores},
	vmovNarrow:   {"vmovdqu8 vmovdqu16", 0xf20f6f, 0xf20f6f, "v-m", evex},
	vstoreNarrow: {"vmovdqu8 vmovdqu16", 0xf20f7f, 0xf20f7f, "v-m", evex | stores},
	vmovs:        {"vmovss vmovsd", 0xf30f10, 0xf20f10, "v-m", scalar | loads},
	vstores:      {"vmovss vmovsd", 0xf30f11, 0xf20f11, "v-m", scalar | stores},
	vmovIn:       {"vmovd vmovq", 0x660f6e, 0x660f6e, "v-r", scalar | sized64},
	vmovOut:      {"vmovd vmovq", 0x660f7e, 0x660f7e, "v-r", scalar | sized64 | reversed},
	vpextr:       {"vpextrd vpextrq", 0x663a16, 0x663a16, "v-r", scalar | sized64 | reversed | imm8},
	vbroadcast:   {"vpbroadcastd vpbroadcastq", 0x663858, 0x663859, "v-v", avx | memLane},
	vbroadcastIn: {"vpbroadcastd vpbroadcastq", 0x66387c, 0x66387c, "v-r", evex | noMemory},
	vgatherd:     {"vgatherdps vgatherdpd", 0x663892, 0x663892, "v-x", evex | memLane},
	vgatherq:     {"vgatherqps vgatherqpd", 0x663893, 0x663893, "v-x", evex | memLane},
	vscatterd:    {"vscatterdps vscatterdpd", 0x6638a2, 0x6638a2, "v-x", evex | memLane | stores},
	vscatterq:    {"vscatterqps vscatterqpd", 0x6638a3, 0x6638a3, "v-x", evex | memLane | stores},

	// Shuffles.
	vextract128: {"vextracti128 - vextracti32x4", 0x663a39, 0, "v-v", avx | mem16 | reversed | imm8 | over128},
	vextract256: {"vextracti32x8", 0x663a3b, 0, "v-v", evex | memHalf | reversed | imm8 | over256},
	vinsert128:  {"vinserti128 - vinserti32x4", 0x663a38, 0, "vvv", avx | mem16 | imm8 | over128},
	vinsert256:  {"vinserti32x8", 0x663a3a, 0, "vvv", evex | memHalf | imm8 | over256},
	vpshufb:     {"vpshufb", 0x663800, 0, "vvv", avx},
	vpshufd:     {"vpshufd", 0x660f70, 0, "v-v", lanewise | imm8},
	vshufps:     {"vshufps", 0x0fc6, 0, "vvv", lanewise | imm8},
	vpblendd:    {"vpblendd", 0x663a02, 0, "vvv", vex | imm8},
	vpermd:      {"vpermd", 0x663836, 0, "vvv", lanewise | over128},
	vpermq:      {"vpermq", 0, 0x663a00, "v-v", lanewise | sized64 | imm8 | over128},
	vpermpd:     {"vpermpd", 0, 0x663816, "vvv", evex | broadcasts | maskable | over128},
	vperm2i128:  {"vperm2i128", 0x663a46, 0, "vvv", vex | imm8 | over128},
	vpermt2d:    {"vpermt2d", 0x66387e, 0, "vvv", evex | broadcasts},
	valignd:     {"valignd", 0x663a03, 0, "vvv", evex | broadcasts | maskable | imm8},

	// Vectors of integers.
	vpadd:      {"vpaddd vpaddq", 0x660ffe, 0x660fd4, "vvv", lanewise | commutes},
	vpaddb:     {"vpaddb", 0x660ffc, 0, "vvv", avx | commutes},
	vpsub:      {"vpsubd vpsubq", 0x660ffa, 0x660ffb, "vvv", lanewise},
	vpmull:     {"vpmulld vpmullq", 0x663840, 0x663840, "vvv", lanewise | commutes | wideEVEX},
	vpmuludq:   {"vpmuludq", 0, 0x660ff4, "vvv", lanewise | commutes},
	vpmuldq:    {"vpmuldq", 0, 0x663828, "vvv", lanewise | commutes},
	vpmaddubsw: {"vpmaddubsw", 0x663804, 0, "vvv", avx},
	vpmaddwd:   {"vpmaddwd", 0x660ff5, 0, "vvv", avx | commutes},
	vpdpbusd:   {"vpdpbusd", 0x663850, 0, "vvv", avx | broadcasts},
	vdpbf16ps:  {"vdpbf16ps", 0xf33852, 0, "vvv", evex | broadcasts},
	vpsadbw:    {"vpsadbw", 0x660ff6, 0, "vvv", avx | commutes},
	vpand:      {"vpand vpand vpandd vpandq", 0x660fdb, 0x660fdb, "vvv", lanewise | commutes},
	vpandn:     {"vpandn vpandn vpandnd vpandnq", 0x660fdf, 0x660fdf, "vvv", lanewise},
	vpor:       {"vpor vpor vpord vporq", 0x660feb, 0x660feb, "vvv", lanewise | commutes},
	vpxor:      {"vpxor vpxor vpxord vpxorq", 0x660fef, 0x660fef, "vvv", lanewise | commutes},
	vpternlog:  {"vpternlogd vpternlogq", 0x663a25, 0x663a25, "vvv", evex | broadcasts | maskable | imm8},
	vpmins:     {"vpminsd vpminsq", 0x663839, 0x663839, "vvv", lanewise | commutes | wideEVEX},
	vpmaxs:     {"vpmaxsd vpmaxsq", 0x66383d, 0x66383d, "vvv", lanewise | commutes | wideEVEX},
	vpminu:     {"vpminud vpminuq", 0x66383b, 0x66383b, "vvv", lanewise | commutes | wideEVEX},
	vpmaxu:     {"vpmaxud vpmaxuq", 0x66383f, 0x66383f, "vvv", lanewise | commutes | wideEVEX},
	vpabs:      {"vpabsd vpabsq", 0x66381e, 0x66381f, "v-v", lanewise | wideEVEX},
	vplzcnt:    {"vplzcntd vplzcntq", 0x663844, 0x663844, "v-v", evex | broadcasts | maskable},
	vpsllv:     {"vpsllvd vpsllvq", 0x663847, 0x663847, "vvv", lanewise | sized64},
	vpsrlv:     {"vpsrlvd vpsrlvq", 0x663845, 0x663845, "vvv", lanewise | sized64},
	vpsrav:     {"vpsravd vpsravq", 0x663846, 0x663846, "vvv", lanewise | wideEVEX},
	vprolv:     {"vprolvd vprolvq", 0x663815, 0x663815, "vvv", evex | broadcasts | maskable},
	vpsll:      {"vpslld vpsllq", 0x660f72, 0x660f73, "6vv", lanewise | imm8 | memEVEX},
	vpsrl:      {"vpsrld vpsrlq", 0x660f72, 0x660f73, "2vv", lanewise | imm8 | memEVEX},
	vpsra:      {"vpsrad vpsraq", 0x660f72, 0x660f72, "4vv", lanewise | imm8 | memEVEX | wideEVEX},
	vprol:      {"vprold vprolq", 0x660f72, 0x660f72, "1vv", evex | broadcasts | maskable | imm8},

	// Floating point. A scalar form follows its packed one.
	vadd:      {"vaddps vaddpd", 0x0f58, 0x660f58, "vvv", lanewise | commutes},
	vadds:     {"vaddss vaddsd", 0xf30f58, 0xf20f58, "vvv", scalar | commutes},
	vsub:      {"vsubps vsubpd", 0x0f5c, 0x660f5c, "vvv", lanewise},
	vsubs:     {"vsubss vsubsd", 0xf30f5c, 0xf20f5c, "vvv", scalar},
	vmul:      {"vmulps vmulpd", 0x0f59, 0x660f59, "vvv", lanewise | commutes},
	vmuls:     {"vmulss vmulsd", 0xf30f59, 0xf20f59, "vvv", scalar | commutes},
	vdiv:      {"vdivps vdivpd", 0x0f5e, 0x660f5e, "vvv", lanewise},
	vdivs:     {"vdivss vdivsd", 0xf30f5e, 0xf20f5e, "vvv", scalar},
	vmin:      {"vminps vminpd", 0x0f5d, 0x660f5d, "vvv", lanewise},
	vmins:     {"vminss vminsd", 0xf30f5d, 0xf20f5d, "vvv", scalar},
	vmax:      {"vmaxps vmaxpd", 0x0f5f, 0x660f5f, "vvv", lanewise},
	vmaxs:     {"vmaxss vmaxsd", 0xf30f5f, 0xf20f5f, "vvv", scalar},
	vsqrt:     {"vsqrtps vsqrtpd", 0x0f51, 0x660f51, "v-v", lanewise},
	vsqrts:    {"vsqrtss vsqrtsd", 0xf30f51, 0xf20f51, "vvv", scalar},
	vround:    {"vroundps vroundpd vrndscaleps vrndscalepd", 0x663a08, 0x663a09, "v-v", lanewise | imm8},
	vrounds:   {"vroundss vroundsd vrndscaless vrndscalesd", 0x663a0a, 0x663a0b, "vvv", scalar | imm8},
	vrcp:      {"vrcpps", 0x0f53, 0, "v-v", vex},
	vrcps:     {"vrcpss", 0xf30f53, 0, "vvv", vex | short | memLane},
	vrsqrt:    {"vrsqrtps", 0x0f52, 0, "v-v", vex},
	vrsqrts:   {"vrsqrtss", 0xf30f52, 0, "vvv", vex | short | memLane},
	vrcp14:    {"vrcp14ps vrcp14pd", 0x66384c, 0x66384c, "v-v", evex | broadcasts | maskable},
	vrcp14s:   {"vrcp14ss vrcp14sd", 0x66384d, 0x66384d, "vvv", evex | short | memLane},
	vrsqrt14:  {"vrsqrt14ps vrsqrt14pd", 0x66384e, 0x66384e, "v-v", evex | broadcasts | maskable},
	vrsqrt14s: {"vrsqrt14ss vrsqrt14sd", 0x66384f, 0x66384f, "vvv", evex | short | memLane},
	vgetexp:   {"vgetexpps vgetexppd", 0x663842, 0x663842, "v-v", evex | broadcasts | maskable},
	vgetexps:  {"vgetexpss vgetexpsd", 0x663843, 0x663843, "vvv", evex | short | memLane},
	vgetmant:  {"vgetmantps vgetmantpd", 0x663a26, 0x663a26, "v-v", evex | broadcasts | maskable | imm8},
	vgetmants: {"vgetmantss vgetmantsd", 0x663a27, 0x663a27, "vvv", evex | short | memLane | imm8},
	vscalef:   {"vscalefps vscalefpd", 0x66382c, 0x66382c, "vvv", evex | broadcasts | maskable},
	vscalefs:  {"vscalefss vscalefsd", 0x66382d, 0x66382d, "vvv", evex | short | memLane},
	vucomis:   {"vucomiss vucomisd", 0x0f2e, 0x660f2e, "v-v", scalar | tests},

	// Fused multiply-adds. The encoder's variant picks the order of the operands and the signs.
	vfma:  {"vfmadd132ps vfmadd132pd", 0x663898, 0x663898, "vvv", lanewise | sized64},
	vfmas: {"vfmadd132ss vfmadd132sd", 0x663899, 0x663899, "vvv", scalar | sized64},

	// Conversions. The length is that of the longer side.
	vpmovzxbd:   {"vpmovzxbd", 0x663831, 0, "v-v", avx | memQuarter},
	vpmovsxbd:   {"vpmovsxbd", 0x663821, 0, "v-v", avx | memQuarter},
	vpmovzxwd:   {"vpmovzxwd", 0x663833, 0, "v-v", avx | memHalf},
	vpmovsxwd:   {"vpmovsxwd", 0x663823, 0, "v-v", avx | memHalf},
	vpmovzxdq:   {"vpmovzxdq", 0x663835, 0, "v-v", avx | memHalf},
	vpmovsxdq:   {"vpmovsxdq", 0x663825, 0, "v-v", avx | memHalf},
	vpmovdb:     {"vpmovdb", 0xf33831, 0, "v-v", evex | memQuarter | reversed},
	vpmovdw:     {"vpmovdw", 0xf33833, 0, "v-v", evex | memHalf | reversed},
	vpmovqd:     {"vpmovqd", 0xf33835, 0, "v-v", evex | memHalf | reversed},
	vcvtph2ps:   {"vcvtph2ps", 0x663813, 0, "v-v", avx | memHalf},
	vcvtps2ph:   {"vcvtps2ph", 0x663a1d, 0, "v-v", avx | memHalf | reversed | imm8},
	vcvtps2pd:   {"vcvtps2pd", 0x0f5a, 0, "v-v", avx | memHalf | broadcasts},
	vcvtpd2ps:   {"vcvtpd2ps", 0, 0x660f5a, "v-v", avx | broadcasts},
	vcvti2ps:    {"vcvtdq2ps vcvtqq2ps", 0x0f5b, 0x0f5b, "v-v", avx | broadcasts | wideEVEX},
	vcvtu2ps:    {"vcvtudq2ps vcvtuqq2ps", 0xf20f7a, 0xf20f7a, "v-v", evex | broadcasts},
	vcvtdq2pd:   {"vcvtdq2pd", 0xf30fe6, 0, "v-v", avx | memHalf | broadcasts},
	vcvtudq2pd:  {"vcvtudq2pd", 0xf30f7a, 0, "v-v", evex | memHalf | broadcasts},
	vcvtqq2pd:   {"vcvtqq2pd", 0, 0xf30fe6, "v-v", evex | broadcasts},
	vcvtuqq2pd:  {"vcvtuqq2pd", 0, 0xf30f7a, "v-v", evex | broadcasts},
	vcvtt2dq:    {"vcvttps2dq vcvttpd2dq", 0xf30f5b, 0x660fe6, "v-v", avx | broadcasts},
	vcvtt2udq:   {"vcvttps2udq vcvttpd2udq", 0x0f78, 0x0f78, "v-v", evex | broadcasts},
	vcvttps2qq:  {"vcvttps2qq", 0x660f7a, 0, "v-v", evex | memHalf | broadcasts},
	vcvttps2uqq: {"vcvttps2uqq", 0x660f78, 0, "v-v", evex | memHalf | broadcasts},
	vcvttpd2qq:  {"vcvttpd2qq", 0, 0x660f7a, "v-v", evex | broadcasts},
	vcvttpd2uqq: {"vcvttpd2uqq", 0, 0x660f78, "v-v", evex | broadcasts},
	vcvts:       {"vcvtss2sd vcvtsd2ss", 0xf30f5a, 0xf20f5a, "vvv", scalar},
	vcvtsi2ss:   {"vcvtsi2ss", 0xf30f2a, 0xf30f2a, "vvr", scalar | sized64},
	vcvtsi2sd:   {"vcvtsi2sd", 0xf20f2a, 0xf20f2a, "vvr", scalar | sized64},
	vcvtusi2ss:  {"vcvtusi2ss", 0xf30f7b, 0xf30f7b, "vvr", evex | short | memLane},
	vcvtusi2sd:  {"vcvtusi2sd", 0xf20f7b, 0xf20f7b, "vvr", evex | short | memLane},
	vcvttss2si:  {"vcvttss2si", 0xf30f2c, 0xf30f2c, "r-v", avx | short | sized64 | mem4},
	vcvttsd2si:  {"vcvttsd2si", 0xf20f2c, 0xf20f2c, "r-v", avx | short | sized64 | mem8},
	vcvttss2usi: {"vcvttss2usi", 0xf30f78, 0xf30f78, "r-v", evex | short | mem4},
	vcvttsd2usi: {"vcvttsd2usi", 0xf20f78, 0xf20f78, "r-v", evex | short | mem8},
}
