// Mangled names, a string slice, a struct behind a reference and a generic, in Rust.
// build: rustc -g
// variant: parcels-optimised rustc -g -O -C symbol-mangling-version=v0
mod post {
    pub struct Parcel {
        pub grams: u32,
        pub zone: i8,
    }

    #[inline(never)]
    pub fn price(parcel: &Parcel, label: &str, rate: f64, extra: i64) -> i64 {
        println!("{} {}", label, parcel.grams);
        (parcel.grams as f64 * rate) as i64 + parcel.zone as i64 + extra
    }
}

#[inline(never)]
fn same<T>(value: T) -> T {
    value
}

fn main() {
    let one = std::env::args().count();
    let parcel = post::Parcel { grams: 500 * one as u32, zone: -2 };
    let padded = |width: u32| width + one as u32;
    assert_eq!(padded(40), 41);
    let label = &"fragile!"[..6 + one];

    println!("{}", post::price(&parcel, label, same(0.5) * one as f64, same(4) * one as i64));
}
