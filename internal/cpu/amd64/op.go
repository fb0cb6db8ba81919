package amd64

// An op is a row of the table.
type op uint8

const (
	nop op = iota

	// Sequences and choices that are left until registers are known.
	argument // the function's parameter
	sum      // add, or lea where that saves a move
	divide   // imm is the ir.Op
	mulHigh  // of 64 bits; imm is the ir.Op
	cas      // B is expected, and C is new
	splat    // of a general register
	fence
	jump
	branch // imm is the condition
	ret

	add
	sub
	and
	or
	xor
	imul
	cmp
	cmpMem
	test
	addImm
	orImm
	andImm
	subImm
	xorImm
	cmpImm
	testImm
	imulImm
	shlImm
	shrImm
	sarImm
	not
	neg
	mulWide
	imulWide
	div
	idiv
	popcnt
	lzcnt
	tzcnt
	andn
	blsr
	shlx
	shrx
	sarx
	rorx
	cmov
	set
	lea
	mov
	movzx8
	movzx16
	movsx8
	movsx16
	movsxd
	store
	store8
	store16
	storeImm
	storeImm8
	storeImm16
	xchg
	xadd
	cmpxchg
	lockAnd
	lockOr
	lockXor
	prefetch

	kand
	kandn
	kor
	kxnor
	kxor
	kunpck
	knot
	kshiftr
	kortest
	kmov
	kstore
	kmovIn
	kmovOut
	vpmovm2
	vpcmp
	vpcmpu
	vptestm
	vptestnm
	vcmpMask
	vcmpsMask
	vpblendm

	vpcmpeq
	vpcmpgt
	vcmp
	vcmps
	vblendv
	vtest
	vmovmsk
	vmaskmov
	vmaskstore
	vgatherd2
	vgatherq2

	vmov
	vstore
	vmovNarrow
	vstoreNarrow
	vmovs
	vstores
	vmovIn
	vmovOut
	vpextr
	vbroadcast
	vbroadcastIn
	vgatherd
	vgatherq
	vscatterd
	vscatterq

	vextract128
	vextract256
	vinsert128
	vinsert256
	vpshufb
	vpshufd
	vshufps
	vpblendd
	vpermd
	vpermq
	vpermpd
	vperm2i128
	vpermt2d
	valignd

	vpadd
	vpaddb
	vpsub
	vpmull
	vpmuludq
	vpmuldq
	vpmaddubsw
	vpmaddwd
	vpdpbusd
	vdpbf16ps
	vpsadbw
	vpand
	vpandn
	vpor
	vpxor
	vpternlog
	vpmins
	vpmaxs
	vpminu
	vpmaxu
	vpabs
	vplzcnt
	vpsllv
	vpsrlv
	vpsrav
	vprolv
	vpsll
	vpsrl
	vpsra
	vprol

	vadd
	vadds
	vsub
	vsubs
	vmul
	vmuls
	vdiv
	vdivs
	vmin
	vmins
	vmax
	vmaxs
	vsqrt
	vsqrts
	vround
	vrounds
	vrcp
	vrcps
	vrsqrt
	vrsqrts
	vrcp14
	vrcp14s
	vrsqrt14
	vrsqrt14s
	vgetexp
	vgetexps
	vgetmant
	vgetmants
	vscalef
	vscalefs
	vucomis

	vfma
	vfmas

	vpmovzxbd
	vpmovsxbd
	vpmovzxwd
	vpmovsxwd
	vpmovzxdq
	vpmovsxdq
	vpmovdb
	vpmovdw
	vpmovqd
	vcvtph2ps
	vcvtps2ph
	vcvtps2pd
	vcvtpd2ps
	vcvti2ps
	vcvtu2ps
	vcvtdq2pd
	vcvtudq2pd
	vcvtqq2pd
	vcvtuqq2pd
	vcvtt2dq
	vcvtt2udq
	vcvttps2qq
	vcvttps2uqq
	vcvttpd2qq
	vcvttpd2uqq
	vcvts
	vcvtsi2ss
	vcvtsi2sd
	vcvtusi2ss
	vcvtusi2sd
	vcvttss2si
	vcvttsd2si
	vcvttss2usi
	vcvttsd2usi

	numOps
)
