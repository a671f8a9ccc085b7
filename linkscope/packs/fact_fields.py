"""An object's facts to and from the fields of a manifest. Each field is named, so that no new one slips into a pack."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from linkscope.formats.facts import DeviceCode, DeviceDetail, HostUses, Image, Outline, Symbol
from linkscope.model.targets import Target
from linkscope.packs import schema

_Value = TypeVar("_Value")


def pack_outline(outline: Outline) -> schema.PackedOutline:
    return schema.PackedOutline(
        format=outline.format,
        modules=tuple(tuple(map(_pack_image, module)) for module in outline.modules),
        module_ids=tuple(outline.module_ids),
        linked_ids=tuple(outline.linked_ids),
        finished=tuple(map(_pack_image, outline.finished)),
        offloaded=tuple(map(_pack_image, outline.offloaded)),
        host_uses=_pack_host_uses(outline.host_uses) if outline.host_uses else None,
    )


def unpack_outline(packed: schema.PackedOutline) -> Outline:
    return Outline(
        format=packed.format,
        modules=tuple(tuple(map(unpack_image, module)) for module in packed.modules),
        module_ids=packed.module_ids,
        linked_ids=packed.linked_ids,
        finished=tuple(map(unpack_image, packed.finished)),
        offloaded=tuple(map(unpack_image, packed.offloaded)),
        host_uses=_unpack_host_uses(packed.host_uses) if packed.host_uses else None,
    )


def _pack_host_uses(uses: HostUses) -> schema.PackedHostUses:
    return schema.PackedHostUses(
        kernels=tuple(uses.kernels), variables=tuple(uses.variables), constants=tuple(uses.constants)
    )


def _unpack_host_uses(packed: schema.PackedHostUses) -> HostUses:
    return HostUses(kernels=packed.kernels, variables=packed.variables, constants=packed.constants)


def pack_image_facts(image: Image, code: DeviceCode, detail: DeviceDetail) -> schema.PackedImageFacts:
    return schema.PackedImageFacts(
        image=_pack_image(image),
        code=_pack_code(code),
        uses=_with_tuples(detail.uses),
        literals=_with_tuples(detail.literals),
    )


def unpack_detail(packed: schema.PackedImageFacts) -> DeviceDetail:
    return DeviceDetail(uses=packed.uses, literals=packed.literals)


def _pack_image(image: Image) -> schema.PackedImage:
    return schema.PackedImage(
        kind=image.kind,
        target=f"sm_{image.target.short}",
        offset=image.offset,
        size=image.size,
        codec=image.codec,
        unpacked_size=image.unpacked_size,
        window=image.window,
        version=image.version,
        debug=image.debug,
    )


def unpack_image(packed: schema.PackedImage) -> Image:
    if not (target := Target.parse(packed.target)):
        raise schema.SchemaError(f"'{packed.target}' is no target")
    return Image(
        kind=packed.kind,
        target=target,
        offset=packed.offset,
        size=packed.size,
        codec=packed.codec,
        unpacked_size=packed.unpacked_size,
        window=packed.window,
        version=packed.version,
        debug=packed.debug,
    )


def _pack_code(code: DeviceCode) -> schema.PackedDeviceCode:
    """Without the options of ptxas, which may hold paths."""
    return schema.PackedDeviceCode(
        symbols={name: _pack_symbol(symbol) for name, symbol in code.symbols.items()},
        calls=_with_tuples(code.calls),
        address_taken=dict(code.address_taken),
        indirect_calls=_with_tuples(code.indirect_calls),
        registers=dict(code.registers),
        register_caps=dict(code.register_caps),
        literals=dict(code.literals),
        alignments=dict(code.alignments),
        shared_owners=dict(code.shared_owners),
        constants=tuple(code.constants),
        constant_size=code.constant_size,
        constant_alignment=code.constant_alignment,
        weak_bodies=dict(code.weak_bodies),
        release=code.release,
        virtual=code.virtual,
        abi=code.abi,
        shared_uses=_with_tuples(code.shared_uses),
    )


def unpack_code(packed: schema.PackedDeviceCode) -> DeviceCode:
    return DeviceCode(
        symbols={name: _unpack_symbol(symbol) for name, symbol in packed.symbols.items()},
        calls=packed.calls,
        address_taken=packed.address_taken,
        indirect_calls=packed.indirect_calls,
        registers=packed.registers,
        register_caps=packed.register_caps,
        literals=packed.literals,
        alignments=packed.alignments,
        shared_owners=packed.shared_owners,
        constants=packed.constants,
        constant_size=packed.constant_size,
        constant_alignment=packed.constant_alignment,
        weak_bodies=packed.weak_bodies,
        release=packed.release,
        virtual=packed.virtual,
        abi=packed.abi,
        shared_uses=packed.shared_uses,
    )


def _pack_symbol(symbol: Symbol) -> schema.PackedSymbol:
    return schema.PackedSymbol(
        kind=symbol.kind,
        binding=symbol.binding,
        size=symbol.size,
        managed=symbol.managed,
        prototype=symbol.prototype,
        addressed=symbol.addressed,
    )


def _unpack_symbol(packed: schema.PackedSymbol) -> Symbol:
    return Symbol(
        kind=packed.kind,
        binding=packed.binding,
        size=packed.size,
        managed=packed.managed,
        prototype=packed.prototype,
        addressed=packed.addressed,
    )


def _with_tuples(table: Mapping[str, Sequence[_Value]]) -> dict[str, tuple[_Value, ...]]:
    return {name: tuple(values) for name, values in table.items()}
