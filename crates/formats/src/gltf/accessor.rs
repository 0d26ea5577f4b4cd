//! Typed lists of values, out of a glTF's buffers.

use super::{
    container::Container,
    schema::{Accessor, item},
};
use crate::{
    error::{Result, ensure, fault},
    number::Number,
};

impl Container<'_> {
    /// The first `N` components of each element, passed through `convert`.
    pub fn read_accessor<const N: usize, T: Clone>(
        &self,
        index: usize,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>> {
        let accessor = item(&self.document.accessors, "accessors", index)?;
        self.elements(accessor, convert).map_err(|fault| fault.at(format_args!("accessors[{index}]")))
    }

    fn elements<const N: usize, T: Clone>(
        &self,
        accessor: &Accessor,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>> {
        let number = component(accessor.component_type)?;
        let width = ["SCALAR", "VEC2", "VEC3", "VEC4"].iter().position(|shape| *shape == accessor.shape);
        let width = width.map(|index| index + 1).filter(|width| *width >= N);
        let size = number.bytes() * width.ok_or_else(|| fault!("its type does not suit its use"))?;
        let decode = |element: &[u8]| {
            convert(std::array::from_fn(|axis| {
                let value = number.little_endian(&element[axis * number.bytes()..]);
                if accessor.normalized { (value / number.full_scale()).max(-1.0) } else { value }
            }))
        };

        let count = accessor.count;
        let mut values: Vec<T> = match accessor.buffer_view {
            Some(view) => self.strided(view, accessor.byte_offset, size, count)?.map(decode).collect(),
            None => {
                ensure!(count <= self.held_bytes, "it claims {count} elements, but has no data");
                vec![convert([0.0; N]); count]
            }
        };
        if let Some(sparse) = &accessor.sparse {
            ensure!(sparse.count <= count, "it replaces {} of only {count} elements", sparse.count);
            let (indices, index_type) = (&sparse.indices, component(sparse.indices.component_type)?);
            let indices = self.strided(indices.buffer_view, indices.byte_offset, index_type.bytes(), sparse.count)?;
            let elements = self.strided(sparse.values.buffer_view, sparse.values.byte_offset, size, sparse.count)?;
            for (index, element) in indices.zip(elements) {
                let index = index_type.little_endian(index) as usize;
                *values.get_mut(index).ok_or_else(|| fault!("it replaces element {index} of {count}"))? =
                    decode(element);
            }
        }
        Ok(values)
    }

    fn strided(&self, view: usize, offset: usize, size: usize, count: usize) -> Result<impl Iterator<Item = &[u8]>> {
        let bytes = self.view(view)?.get(offset..).unwrap_or_default();
        let stride = self.document.buffer_views[view].byte_stride.max(size);
        let held = bytes.len().checked_sub(size).map_or(0, |rest| rest / stride + 1);
        ensure!(count <= held, "it claims {count} elements, but bufferViews[{view}] holds {held}");
        Ok(bytes.chunks(stride).take(count))
    }
}

fn component(code: u32) -> Result<Number> {
    Ok(match code {
        5120 => Number::I8,
        5121 => Number::U8,
        5122 => Number::I16,
        5123 => Number::U16,
        5125 => Number::U32,
        5126 => Number::F32,
        _ => return Err(fault!("the component type {code} is unknown")),
    })
}
