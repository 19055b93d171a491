import { stopwords as english } from "@orama/stopwords/english";
import { stopwords as japanese } from "@orama/stopwords/japanese";
import { stopwords as mandarin } from "@orama/stopwords/mandarin";
import { indexTerms } from "./terms.ts";

/** Words that a question is searched without, in lower case and with any apostrophe. */
export const STOP_WORDS: ReadonlySet<string> = new Set([...english, "a", ...mandarin, "我的", ...japanese]);

/**
 * The stems of words that people say to anyone, whatever the subject. A small collection cannot show that they are
 * common, so they are listed.
 */
export const FILLER: ReadonlySet<string> = new Set(
  `hi hello hey bye goodbye morning night please pls thanks thx ty cheers sorry ok okay k yes yeah yep yup nope sure
    fine good great nice cool perfect awesome right well oh ah hmm wow lol haha just really actually maybe also still
    ever never now already much many lot bit one thing something anything everything stuff kind type sort way name
    called like want need know think remember remind recall say said tell told ask mention talk discuss give gave get
    got go went gone make made take took use let put see saw look show find help try write wrote come came happen
    keep mind continue ahead sound done time day ago last recently
    谢谢 好的 名字 知道 记得 告诉 ありがとう 名前`.split(/\s+/).map(indexTerms),
);
