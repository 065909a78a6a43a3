import { serve } from "../serve";
import { randomProvider } from "./provider";

serve(randomProvider);
