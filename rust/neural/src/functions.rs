//! Functions of single numbers and rows.

pub fn relu(mut values: Vec<f32>) -> Vec<f32> {
    values.iter_mut().for_each(|value| *value = value.max(0.0));
    values
}

/// Karst has its own exponential because those of platforms round differently. It is accurate to a millionth
/// for arguments up to ±10.
#[inline]
pub fn exp(value: f32) -> f32 {
    let twos = value.clamp(-80.0, 80.0) * std::f32::consts::LOG2_E;
    let whole = (twos + 127.5) as u32;
    let rest = (twos - (whole as f32 - 127.0)) * std::f32::consts::LN_2;
    let series = [120.0, 24.0, 6.0, 2.0, 1.0, 1.0]
        .iter()
        .fold(1.0 / 720.0, |sum, factorial| sum * rest + 1.0 / factorial);
    series * f32::from_bits(whole << 23)
}

pub fn sigmoid(value: f32) -> f32 {
    1.0 / (1.0 + exp(-value))
}

pub fn softmax(row: &mut [f32]) {
    let largest = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    row.iter_mut().for_each(|value| *value = exp(*value - largest));
    let scale = 1.0 / row.iter().sum::<f32>();
    row.iter_mut().for_each(|value| *value *= scale);
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_that_of_the_platform_within_a_millionth() {
        for value in (-1000..=1000).map(|step| step as f32 / 100.0) {
            assert!((super::exp(value) / value.exp() - 1.0).abs() < 1e-6, "{value}");
        }
    }
}
