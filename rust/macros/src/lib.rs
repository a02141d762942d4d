//! The `#[threads]` attribute. One word gives a method both its guard and its line of F1 help, so the two cannot disagree.

use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::{ToTokens, quote};
use venial::{Attribute, Error, FnParam, Function, ImplMember, Item};

#[derive(Clone, Copy, PartialEq)]
enum ThreadPolicy {
    Any,
    Deferred,
    Group,
    Main,
}

impl ThreadPolicy {
    fn parse(word: &TokenStream) -> Result<Self, Error> {
        match word.to_string().as_str() {
            "any" => Ok(Self::Any),
            "deferred" => Ok(Self::Deferred),
            "group" => Ok(Self::Group),
            "main" => Ok(Self::Main),
            _ => Err(Error::new_at_tokens(word, "expected `any`, `deferred`, `group` or `main`")),
        }
    }

    fn help(self) -> &'static str {
        match self {
            Self::Any => " Threads: any.",
            Self::Deferred => {
                " Threads: any. If the node is in the scene tree, a call from another thread is deferred to the main one."
            }
            Self::Group => {
                " Threads: the main one or the node's process thread group, while the node is in the scene tree. Others get an error."
            }
            Self::Main => {
                " Threads: only the main one, while the node is in the scene tree. Others get an error."
            }
        }
    }
}

/// Goes above `#[godot_api]`, and gives the thread policy of the block's `#[func]` methods. The same attribute on a
/// method overrides it. Methods whose names begin with an underscore are Karst's own, and get none.
///
/// The policies are `any`, `deferred`, `group` and `main`. The guards call the `threads` module of `karst-scene`.
#[proc_macro_attribute]
pub fn threads(default: proc_macro::TokenStream, block: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(&default.into(), block.into()).unwrap_or_else(|cause| cause.to_compile_error()).into()
}

fn expand(default: &TokenStream, block: TokenStream) -> Result<TokenStream, Error> {
    let default = ThreadPolicy::parse(default)?;
    let Item::Impl(mut block) = venial::parse_item(block)? else {
        return Err(Error::new_at_span(Span::call_site(), "expected an impl block"));
    };
    for member in &mut block.body_items {
        if let ImplMember::AssocFunction(method) = member
            && method.attributes.iter().any(|attribute| is_named(attribute, "func"))
            && !method.name.to_string().starts_with('_')
        {
            apply(method, default)?;
        }
    }
    Ok(block.into_token_stream())
}

fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.get_single_path_segment().is_some_and(|own| own == name)
}

fn apply(method: &mut Function, default: ThreadPolicy) -> Result<(), Error> {
    let own = method.attributes.extract_if(.., |attribute| is_named(attribute, "threads")).last();
    let policy = match own {
        Some(attribute) => ThreadPolicy::parse(&attribute.get_value_tokens().iter().cloned().collect())?,
        None => default,
    };
    // A property's accessors have no help of their own.
    if method.attributes.iter().any(|attribute| is_named(attribute, "doc")) {
        let help = policy.help();
        let Item::Function(helped) = venial::parse_item(quote!(#[doc = ""] #[doc = #help] fn helped() {}))?
        else {
            unreachable!("that is a function");
        };
        method.attributes.extend(helped.attributes);
    }
    if policy != ThreadPolicy::Any {
        let guard = guard(method, policy)?;
        let body = method.body.as_ref().map(Group::stream);
        method.body = Some(Group::new(Delimiter::Brace, quote!(#guard #body)));
    }
    Ok(())
}

fn guard(method: &Function, policy: ThreadPolicy) -> Result<TokenStream, Error> {
    let mut parameters = method.params.items();
    let object = match parameters.next() {
        Some(FnParam::Receiver(receiver)) => receiver.tk_self.to_token_stream(),
        Some(FnParam::Typed(parameter)) if parameter.name == "this" => {
            let this = &parameter.name;
            quote!(#this.bind())
        }
        _ => return Err(Error::new_at_tokens(&method.name, "a static method's policy must be `any`")),
    };
    let name = method.name.to_string();
    let allows_group = policy == ThreadPolicy::Group;
    let answer = if policy == ThreadPolicy::Deferred {
        let arguments = parameters.filter_map(|parameter| match parameter {
            FnParam::Typed(parameter) => Some(&parameter.name),
            FnParam::Receiver(_) => None,
        });
        quote!(karst_scene::threads::defer(&*#object, #name, &[#(godot::meta::ToGodot::to_variant(&#arguments)),*]))
    } else if method
        .return_ty
        .as_ref()
        .and_then(|ty| ty.tokens.last())
        .is_some_and(|ty| ty.to_string() == "Error")
    {
        quote!(karst_scene::threads::refuse(&*#object, #name))
    } else {
        quote!({
            karst_scene::threads::refuse(&*#object, #name);
            Default::default()
        })
    };
    Ok(quote! {
        if !karst_scene::threads::is_main() && karst_scene::threads::is_off_limits(&*#object, #allows_group) {
            return #answer;
        }
    })
}
