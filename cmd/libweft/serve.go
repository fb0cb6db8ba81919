//go:build linux && cgo && (amd64 || arm64)

package main

// #include "gate.h"
import "C"

import (
	"runtime"
	"unsafe"

	"github.com/weftcompute/weft/internal/icd"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// serve carries out a call. Each function below takes one part of the API, and
// passes any other entry on to the next.
func serve(entry C.int, a *args) error {
	switch entry {
	case C.EnqueueNDRangeKernel:
		return a.queue().Launch(a.kernel(), a.grid(), a.sync(false))
	case C.EnqueueTask:
		return a.queue().Task(a.kernel(), a.sync(false))
	case C.Finish:
		return a.queue().Finish()
	case C.Flush:
		a.queue() // every command is submitted as it is enqueued
		return nil
	case C.CreateCommandQueue:
		return a.created(a.context().NewQueue(a.device(), a.flags()))
	case C.CreateCommandQueueWithProperties:
		return a.created(a.context().NewQueueWithProperties(a.device(), a.properties()))
	case C.RetainCommandQueue:
		return a.queue().Retain()
	case C.ReleaseCommandQueue:
		return a.queue().Release()
	case C.GetCommandQueueInfo:
		return a.answer(a.queue().Info(a.uint32()))
	case C.EnqueueMarkerWithWaitList:
		return a.queue().Marker(a.sync(false))
	case C.EnqueueBarrierWithWaitList:
		return a.queue().Barrier(a.sync(false))
	case C.EnqueueMarker:
		return a.queue().Marker(icd.Sync{Event: required[icd.Handle](a)})
	case C.EnqueueBarrier:
		return a.queue().Barrier(icd.Sync{})
	case C.EnqueueWaitForEvents:
		q, events := a.queue(), a.events()
		check(events != nil, cl.INVALID_VALUE)
		return q.Barrier(icd.Sync{Wait: events})
	}
	return serveKernels(entry, a)
}

func serveKernels(entry C.int, a *args) error {
	switch entry {
	case C.SetKernelArg:
		k, index, size := a.kernel(), a.count(), a.size()
		return k.SetArg(index, size, array[byte](a, max(size, 0)))
	case C.SetKernelArgSVMPointer, C.SetKernelArgMemPointerINTEL:
		return a.kernel().SetArgPointer(a.count(), a.word())
	case C.SetKernelExecInfo:
		return a.kernel().SetExecInfo(a.uint32(), a.sizedBytes())
	case C.CreateKernel:
		return a.created(a.program().NewKernel(goString(required[byte](a))))
	case C.CreateKernelsInProgram:
		n, err := a.program().NewKernels(array[icd.Handle](a, a.count()))
		if err == nil {
			put(pointer[uint32](a), uint32(n))
		}
		return err
	case C.CloneKernel:
		return a.created(a.kernel().Clone())
	case C.RetainKernel:
		return a.kernel().Retain()
	case C.ReleaseKernel:
		return a.kernel().Release()
	case C.GetKernelInfo:
		return a.answer(a.kernel().Info(a.uint32()))
	case C.GetKernelWorkGroupInfo:
		return a.answer(a.kernel().GroupInfo(a.optionalDevice(), a.uint32()))
	case C.GetKernelSubGroupInfo, C.GetKernelSubGroupInfoKHR:
		k, d, param, input := a.kernel(), a.optionalDevice(), a.uint32(), a.sizedBytes()
		ahead := *a
		return a.answer(k.SubGroupInfo(d, param, input, ahead.size()))
	case C.GetKernelArgInfo:
		return a.answer(a.kernel().ArgInfo(a.count(), a.uint32()))
	}
	return serveEvents(entry, a)
}

func serveEvents(entry C.int, a *args) error {
	switch entry {
	case C.WaitForEvents:
		return icd.Wait(a.events())
	case C.CreateUserEvent:
		return a.created(a.context().NewUserEvent())
	case C.SetUserEventStatus:
		return a.event().SetStatus(int32(a.uint32()))
	case C.SetEventCallback:
		e, when, cb := a.event(), int32(a.uint32()), a.requiredCallback()
		return e.OnStatus(when, func(status int32) { cb.call(uintptr(e.Handle()), uintptr(status)) })
	case C.RetainEvent:
		return a.event().Retain()
	case C.ReleaseEvent:
		return a.event().Release()
	case C.GetEventInfo:
		return a.answer(a.event().Info(a.uint32()))
	case C.GetEventProfilingInfo:
		return a.answer(a.event().ProfilingInfo(a.uint32()))
	}
	return serveBuffers(entry, a)
}

func serveBuffers(entry C.int, a *args) error {
	switch entry {
	case C.CreateBuffer:
		return a.created(a.context().NewBuffer(nil, a.flags(), a.size(), pointer[byte](a)))
	case C.CreateBufferWithProperties:
		return a.created(a.context().NewBuffer(a.properties(), a.flags(), a.size(), pointer[byte](a)))
	case C.CreateSubBuffer:
		b, flags, kind, region := a.buffer(), a.flags(), a.uint32(), required[[2]int](a)
		check(kind == cl.BUFFER_CREATE_TYPE_REGION, cl.INVALID_VALUE)
		return a.created(b.NewSubBuffer(flags, region[0], region[1]))
	case C.RetainMemObject:
		return a.buffer().Retain()
	case C.ReleaseMemObject:
		return a.buffer().Release()
	case C.SetMemObjectDestructorCallback:
		b, cb := a.buffer(), a.requiredCallback()
		b.OnDestroy(func() { cb.call(uintptr(b.Handle())) })
		return nil
	case C.GetMemObjectInfo:
		return a.answer(a.buffer().Info(a.uint32()))
	case C.GetSupportedImageFormats:
		_, _, _ = a.context(), a.flags(), a.uint32()
		room, formats := a.count(), a.word()
		check(room > 0 || formats == 0, cl.INVALID_VALUE)
		put(pointer[uint32](a), 0)
		return nil
	case C.EnqueueReadBuffer:
		q, b, blocking := a.queue(), a.buffer(), a.bool()
		return q.Read(b, a.size(), a.sizedBytes(), a.sync(blocking))
	case C.EnqueueWriteBuffer:
		q, b, blocking := a.queue(), a.buffer(), a.bool()
		return q.Write(b, a.size(), a.sizedBytes(), a.sync(blocking))
	case C.EnqueueCopyBuffer:
		return a.queue().Copy(a.buffer(), a.buffer(), a.size(), a.size(), a.size(), a.sync(false))
	case C.EnqueueFillBuffer:
		return a.queue().Fill(a.buffer(), a.bytes(), a.size(), a.size(), a.sync(false))
	case C.EnqueueReadBufferRect:
		q, b, blocking := a.queue(), a.buffer(), a.bool()
		inBuffer, inHost, region := a.rects()
		return q.ReadRect(b, inBuffer, pointer[byte](a), inHost, region, a.sync(blocking))
	case C.EnqueueWriteBufferRect:
		q, b, blocking := a.queue(), a.buffer(), a.bool()
		inBuffer, inHost, region := a.rects()
		return q.WriteRect(b, inBuffer, pointer[byte](a), inHost, region, a.sync(blocking))
	case C.EnqueueCopyBufferRect:
		q, src, dst := a.queue(), a.buffer(), a.buffer()
		inSrc, inDst, region := a.rects()
		return q.CopyRect(src, inSrc, dst, inDst, region, a.sync(false))
	case C.EnqueueMapBuffer:
		q, b, blocking := a.queue(), a.buffer(), a.bool()
		return a.memory(q.Map(b, a.flags(), a.size(), a.size(), a.sync(blocking)))
	case C.EnqueueUnmapMemObject:
		return a.queue().Unmap(a.buffer(), a.word(), a.sync(false))
	case C.EnqueueMigrateMemObjects:
		return a.queue().Migrate(objects[*icd.Buffer](a, cl.INVALID_MEM_OBJECT), a.flags(), a.sync(false))
	}
	return serveSVM(entry, a)
}

func serveSVM(entry C.int, a *args) error {
	switch entry {
	case C.SVMAlloc:
		return a.memory(a.context().SVMAlloc(a.flags(), a.size(), a.count()))
	case C.SVMFree:
		return a.context().Free(a.word(), false)
	case C.EnqueueSVMFree:
		q, addrs, cb := a.queue(), counted[uintptr](a, cl.INVALID_VALUE), callback{a.word(), a.word()}
		if cb.function == 0 {
			return q.SVMFree(addrs, nil, a.sync(false))
		}
		return q.SVMFree(addrs, func(addrs []uintptr) {
			cb.call(uintptr(q.Handle()), uintptr(len(addrs)), uintptr(unsafe.Pointer(unsafe.SliceData(addrs))))
			runtime.KeepAlive(addrs)
		}, a.sync(false))
	case C.EnqueueSVMMemcpy:
		return memcpy(cl.COMMAND_SVM_MEMCPY, a)
	case C.EnqueueSVMMemFill:
		return memFill(cl.COMMAND_SVM_MEMFILL, a)
	case C.EnqueueSVMMap:
		q, blocking := a.queue(), a.bool()
		return q.SVMMap(a.flags(), a.word(), a.size(), a.sync(blocking))
	case C.EnqueueSVMUnmap:
		return a.queue().Touch(cl.COMMAND_SVM_UNMAP, []uintptr{a.word()}, nil, 0, a.sync(false))
	case C.EnqueueSVMMigrateMem:
		q, addrs := a.queue(), counted[uintptr](a, cl.INVALID_VALUE)
		return q.Touch(cl.COMMAND_SVM_MIGRATE_MEM, addrs, array[int](a, len(addrs)), a.flags(), a.sync(false))
	}
	return serveUSM(entry, a)
}

func memcpy(kind uint32, a *args) error {
	q, blocking, to, from, size := a.queue(), a.bool(), pointer[byte](a), pointer[byte](a), a.size()
	return q.Memcpy(kind, slice(to, size), slice(from, size), a.sync(blocking))
}

func memFill(kind uint32, a *args) error {
	q, to, pattern := a.queue(), pointer[byte](a), a.bytes()
	return q.MemFill(kind, slice(to, a.size()), pattern, a.sync(false))
}

func serveUSM(entry C.int, a *args) error {
	switch entry {
	case C.HostMemAllocINTEL:
		return a.memory(a.context().USMAlloc(cl.MEM_TYPE_HOST_INTEL, nil, a.properties(), a.size(), a.count()))
	case C.DeviceMemAllocINTEL:
		return a.memory(a.context().USMAlloc(cl.MEM_TYPE_DEVICE_INTEL, a.device(), a.properties(), a.size(), a.count()))
	case C.SharedMemAllocINTEL:
		return a.memory(a.context().USMAlloc(cl.MEM_TYPE_SHARED_INTEL, a.optionalDevice(), a.properties(), a.size(), a.count()))
	case C.MemFreeINTEL, C.MemBlockingFreeINTEL:
		return a.context().Free(a.word(), entry == C.MemBlockingFreeINTEL)
	case C.GetMemAllocInfoINTEL:
		return a.answer(a.context().AllocInfo(a.word(), a.uint32()))
	case C.EnqueueMemcpyINTEL:
		return memcpy(cl.COMMAND_MEMCPY_INTEL, a)
	case C.EnqueueMemFillINTEL:
		return memFill(cl.COMMAND_MEMFILL_INTEL, a)
	case C.EnqueueMemsetINTEL:
		q, to, value := a.queue(), pointer[byte](a), byte(a.word())
		return q.MemFill(cl.COMMAND_MEMFILL_INTEL, slice(to, a.size()), []byte{value}, a.sync(false))
	case C.EnqueueMigrateMemINTEL:
		return a.queue().Touch(cl.COMMAND_MIGRATEMEM_INTEL, []uintptr{a.word()}, []int{a.size()}, a.flags(), a.sync(false))
	case C.EnqueueMemAdviseINTEL:
		q, addr, size, advice := a.queue(), a.word(), a.size(), a.uint32()
		check(advice == 0, cl.INVALID_VALUE) // the extension defines none
		return q.Touch(cl.COMMAND_MEMADVISE_INTEL, []uintptr{addr}, []int{size}, 0, a.sync(false))
	}
	return servePrograms(entry, a)
}

func servePrograms(entry C.int, a *args) error {
	switch entry {
	case C.CreateProgramWithSource:
		return a.created(a.context().NewProgram(a.source()))
	case C.CreateProgramWithIL, C.CreateProgramWithILKHR:
		return a.created(a.context().NewProgramWithIL(a.bytes()))
	case C.SetProgramSpecializationConstant:
		return a.program().SetConstant(a.uint32(), a.sizedBytes())
	case C.CreateProgramWithBinary:
		c, devices := a.context(), a.devices()
		lengths, starts := array[int](a, len(devices)), array[*byte](a, len(devices))
		check(lengths != nil && starts != nil, cl.INVALID_VALUE)
		binaries := make([][]byte, len(devices))
		for i, start := range starts {
			binaries[i] = slice(start, lengths[i])
		}
		return a.created(c.NewProgramWithBinary(devices, binaries, array[cl.Status](a, len(devices))))
	case C.CreateProgramWithBuiltInKernels:
		_, _ = a.context(), a.devices()
		return cl.INVALID_VALUE // no device has a kernel of any name
	case C.BuildProgram:
		return a.program().Build(a.devices(), a.text(), a.callback().forProgram())
	case C.CompileProgram:
		return a.program().Compile(a.devices(), a.text(), a.headers(), a.callback().forProgram())
	case C.LinkProgram:
		p, err := a.context().Link(a.devices(), a.text(), objects[*icd.Program](a, cl.INVALID_PROGRAM), a.callback().forProgram())
		if p != nil {
			*a.result = uintptr(p.Handle())
		}
		return err
	case C.RetainProgram:
		return a.program().Retain()
	case C.ReleaseProgram:
		return a.program().Release()
	case C.GetProgramInfo:
		return a.answer(a.program().Info(a.uint32()))
	case C.GetProgramBuildInfo:
		return a.answer(a.program().BuildInfo(a.device(), a.uint32()))
	case C.UnloadCompiler:
		return nil
	case C.UnloadPlatformCompiler:
		a.platform()
		return nil
	}
	return servePlatform(entry, a)
}

func servePlatform(entry C.int, a *args) error {
	switch entry {
	case C.GetPlatformIDs:
		return list(a, func(int) ([]*icd.Platform, error) { return []*icd.Platform{must(thePlatform())}, nil })
	case C.GetPlatformInfo:
		return a.answer(a.platform().Info(a.uint32()))
	case C.GetDeviceIDs:
		p, types := a.platform(), a.flags()
		return list(a, func(limit int) ([]*icd.Device, error) { return p.Devices(types, limit) })
	case C.GetDeviceInfo:
		return a.answer(a.device().Info(a.uint32()))
	case C.RetainDevice, C.ReleaseDevice:
		a.device() // root devices are not counted
		return nil
	case C.CreateSubDevices:
		a.device()
		return cl.INVALID_VALUE // no way of partitioning is supported
	case C.GetDeviceAndHostTimer:
		d, onDevice, onHost := a.device(), required[uint64](a), required[uint64](a)
		*onDevice = d.Now()
		*onHost = *onDevice
		return nil
	case C.GetHostTimer:
		d, onHost := a.device(), required[uint64](a)
		*onHost = d.Now()
		return nil
	case C.CreateContext:
		return a.created(icd.NewContext(a.properties(), a.devices(), a.callback().forContext()))
	case C.CreateContextFromType:
		return a.created(must(thePlatform()).NewContext(a.properties(), a.flags(), a.callback().forContext()))
	case C.RetainContext:
		return a.context().Retain()
	case C.ReleaseContext:
		return a.context().Release()
	case C.GetContextInfo:
		return a.answer(a.context().Info(a.uint32()))
	case C.SetContextDestructorCallback:
		c, cb := a.context(), a.requiredCallback()
		c.OnDestroy(func() { cb.call(uintptr(c.Handle())) })
		return nil
	}
	return cl.INVALID_OPERATION
}
