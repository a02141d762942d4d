//! Maths functions built from plain multiplies and adds. The platform's own differ in their last bits, and do
//! not vectorise.

#[inline(always)]
pub fn lerp(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

/// Eases from 0 at `from` to 1 at `to`. If the two are equal, it steps there.
#[inline(always)]
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let share =
        if from == to { f32::from(value >= to) } else { ((value - from) / (to - from)).clamp(0.0, 1.0) };
    share * share * (3.0 - 2.0 * share)
}

/// Returns an integer that sorts in the same order as the number.
#[inline(always)]
pub fn sort_key(value: f32) -> u32 {
    let bits = value.to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

/// The error is within 2e-5. The value must be above zero.
#[inline(always)]
pub fn log2(value: f32) -> f32 {
    let bits = value.to_bits() as i32;
    let mantissa = f32::from_bits((bits & 0x007F_FFFF | 0x3F80_0000) as u32);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    ((bits >> 23) - 127) as f32 + ratio * (2.885_39 + square * (0.961_8 + square * (0.577 + square * 0.452)))
}

/// The relative error is within 2e-4. A power below -125 is treated as -125.
#[inline(always)]
pub fn exp2(power: f32) -> f32 {
    let power = if power > -125.0 { power } else { -125.0 };
    // Adding 1.5 · 2²³ leaves the nearest whole number in the low bits.
    let shifted = power + 12_582_912.0;
    let part = power - (shifted - 12_582_912.0);
    let series =
        1.0 + part * (std::f32::consts::LN_2 + part * (0.240_226_5 + part * (0.055_8 + part * 0.009_67)));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

#[inline(always)]
pub fn pow(base: f32, exponent: f32) -> f32 {
    exp2(log2(base) * exponent)
}

/// The angle must be within 90° of zero.
pub fn cos_degrees(degrees: f64) -> f64 {
    let square = degrees.to_radians() * degrees.to_radians();
    (1..=8).rev().fold(1.0, |sum, term| 1.0 - sum * square / f64::from(2 * term * (2 * term - 1)))
}

pub fn tan_degrees(degrees: f32) -> f32 {
    (cos_degrees(90.0 - f64::from(degrees)) / cos_degrees(degrees.into())) as f32
}

/// The error is within 0.002°. The slope must not be negative.
#[inline(always)]
pub fn atan_degrees(slope: f32) -> f32 {
    let small = if slope > 1.0 { 1.0 / slope } else { slope };
    // After halving the angle twice, a short series is accurate enough.
    let halved = |tangent: f32| tangent / (1.0 + (1.0 + tangent * tangent).sqrt());
    let quarter = halved(halved(small));
    let angle =
        (4.0 * quarter * (1.0 - quarter * quarter * (1.0 / 3.0 - quarter * quarter / 5.0))).to_degrees();
    if slope > 1.0 { 90.0 - angle } else { angle }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_is_as_near_to_the_true_function_as_it_says() {
        for value in (-300..300).map(|step| 1.07_f32.powi(step)) {
            assert!((log2(value) - value.log2()).abs() < 2e-5, "{value}");
            assert!((pow(value, 1.3) / value.powf(1.3) - 1.0).abs() < 2e-4, "{value}");
            assert!((atan_degrees(value) - value.atan().to_degrees()).abs() < 0.002, "{value}");
        }
        assert!((cos_degrees(60.0) - 0.5).abs() < 1e-9 && (tan_degrees(45.0) - 1.0).abs() < 1e-6);
    }
}
